"""Runs one dimension of VBench's own code, under its own Python, for `vbench_speed.py`.

    python vbench_reference.py DEVICE DIMENSION FULL_INFO_JSON

The last line printed is JSON: the `score`, and the `seconds` after the imports.
"""

import json
import sys
import time
from importlib import import_module

import torch
from vbench.utils import init_submodules


def main(device: str, dimension: str, suite: str) -> None:
    compute = getattr(import_module(f"vbench.{dimension}"), f"compute_{dimension}")
    if dimension == "scene":
        # It tracks gradients, which takes over 22 GB. Sparing it that can only make it faster.
        torch.set_grad_enabled(False)
    started = time.perf_counter()
    models = init_submodules([dimension], local=True)[dimension]
    score, _ = compute(suite, torch.device(device), models)
    print("\n" + json.dumps({"score": float(score), "seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    main(*sys.argv[1:])
