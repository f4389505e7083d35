"""Keeping freed memory for the next layer, on Linux.

glibc gives each large block back to the kernel, which must then zero fresh pages for the next
tensor. That took a seventh of a transformer's time in float32, and half of it in bfloat16.
"""

import ctypes
import os
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# Blocks below this come from the heap. Older versions of glibc accept only the second.
_BLOCK_BYTES = 256 << 20, 32 << 20
_KEPT_BYTES = 512 << 20


@cache
def keep_freed_memory() -> None:
    """Affects the whole process, so it yields to any setting that the user has made."""
    tuned = any(name.startswith("MALLOC_") and "THRESHOLD" in name for name in os.environ)
    if tuned or "GLIBC_TUNABLES" in os.environ or platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    if any(mallopt(_M_MMAP_THRESHOLD, size) for size in _BLOCK_BYTES):
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
