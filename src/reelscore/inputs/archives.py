"""Zip files, read in memory and within limits. Nothing is ever unpacked to disk."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from reelscore.errors import InputError
from reelscore.inputs.text import MAX_BYTES, SIZE_LIMIT

MAX_MEMBERS = 10_000

# zipfile unpacks bzip2 and LZMA without a bound on memory.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError)


def is_zip(data: bytes) -> bool:
    """Whether `data` starts as a zip file does. An xlsx workbook is one."""
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def open_zip(data: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    """Open a zip that is within the limits, and turn damage into a message."""
    try:
        # Counted in the raw bytes, because listing a million entries is itself slow.
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise InputError(f"{name}: holds more than the limit of {MAX_MEMBERS:,} files.")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            # zipfile stops at a member's declared size, so the declared sizes are a true bound.
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(
                    f"{name}: unpacks to more than the limit of {SIZE_LIMIT}. "
                    "Pack only the result files."
                )
            if any(member.flag_bits & 1 for member in members):
                raise InputError(f"{name}: is protected by a password. Save it without one.")
            if any(member.compress_type not in _BOUNDED_METHODS for member in members):
                raise InputError(f"{name}: uses an unusual compression. Pack it as a plain zip.")
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged!r} fails its checksum")
            yield archive
    except (*_DAMAGE, NotImplementedError) as error:
        raise InputError(f"{name}: is damaged or cut short ({error}). Copy it again.") from None
