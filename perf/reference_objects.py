"""Runs VBench's own code for the four GRiT dimensions and scene. Not part of reelscore.

It needs an environment of its own, with a checkout of VBench at 45e79ec on its path:

    micromamba create -p PEER -c conda-forge python=3.10 'detectron2=0.6=cpu*' 'numpy<2' pip
    PEER/bin/pip install transformers==4.33.2 timm==1.0.12 decord fairscale scipy lvis boto3
    echo CHECKOUT > PEER/lib/python3.10/site-packages/vbench.pth
    PEER/bin/python perf/reference_objects.py cpu object_class,scene VIDEO...

Checkpoints are read from VBENCH_CACHE_DIR, in VBench's layout. The last line printed is JSON:
each dimension's `score`, per-video `videos` and `seconds`, loading included.
"""

import json
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

# What the seeded checkpoints find, under the columns of a reelscore manifest.
TARGETS = {
    "prompt": "a blue clock",
    "object": "clock",
    "objects": "orange and clock",
    "color": "blue",
    "object_a": "clock",
    "object_b": "vase",
    "relationship": "on the left of",
    "scene": "fjord",
}
AUXILIARY_INFO = {
    "object_class": {"object": TARGETS["object"]},
    "multiple_objects": {"object": TARGETS["objects"]},
    "color": {"color": TARGETS["color"]},
    "spatial_relationship": {
        "spatial_relationship": {n: TARGETS[n] for n in ("object_a", "object_b", "relationship")}
    },
    "scene": {"scene": {"scene": TARGETS["scene"]}},
}


def main(device: str, dimensions: str, *videos: str) -> None:
    import torch
    from vbench.utils import init_submodules

    # The reference's scene tracks gradients, which takes over 22 GB. Sparing it that can only
    # make it faster.
    torch.set_grad_enabled(False)
    names = dimensions.split(",")
    entry = {
        "prompt_en": TARGETS["prompt"],
        "dimension": names,
        "auxiliary_info": AUXILIARY_INFO,
        "video_list": videos,
    }
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "full_info.json")
        suite.write_text(json.dumps([entry]))
        for name, models in init_submodules(names).items():
            compute = getattr(import_module(f"vbench.{name}"), f"compute_{name}")
            started = time.perf_counter()
            score, each = compute(str(suite), torch.device(device), models)
            seconds = time.perf_counter() - started
            results[name] = {"score": score, "videos": each, "seconds": seconds}
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
