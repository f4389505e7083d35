"""Run VBench-Long itself. Start it with a Python that can run `vbench`.

    python perf/long_reference.py VBENCH_CHECKOUT VIDEOS OUTPUT --dimension NAME

The wheel on PyPI lacks the tables of long mode, hence the checkout. The reference writes its
clips into VIDEOS, so give it a copy.
"""

import argparse
import importlib
import sys
import types
from pathlib import Path

import av
import cv2
import torch
import torchvision


def write_video(filename, frames, fps):
    """What torchvision did before it dropped its writer, held to one encoder thread."""
    frames = torch.as_tensor(frames, dtype=torch.uint8).numpy()
    with av.open(filename, "w") as file:
        # With AVX-512 (feature 13), x264 does not give the same pixels twice.
        steady = {"x264-params": "asm=avx2"} if cv2.checkHardwareSupport(13) else {}
        stream = file.add_stream("libx264", rate=fps, options=steady)
        stream.height, stream.width = frames.shape[1:3]
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(stream.encode())


def stand_in(module, name):
    """Let an import succeed whose name the chosen dimensions never use."""
    try:
        importlib.import_module(module)
    except ImportError:
        sys.modules[module] = types.SimpleNamespace(**{name: None})


def evaluate(videos, output, dimensions, mode="long_custom_input", device="cpu", **changes):
    """Score with the defaults of the reference's command line, which itself demands CUDA."""
    torchvision.io.write_video = write_video
    stand_in("moviepy.editor", "VideoFileClip")
    stand_in("dreamsim", "dreamsim")
    import vbench2_beta_long as reference

    reference.static_filter.DEVICE = device
    package = Path(reference.__file__).parent
    settings = {
        "sb_clip2clip_feat_extractor": "dino",
        "bg_clip2clip_feat_extractor": "clip",
        "imaging_quality_preprocessing_mode": "longer",
        "clip_length_config": "clip_length_mix.yaml",
        "w_inclip": 1.0,
        "w_clip2clip": 0.0,
        "use_semantic_splitting": False,
        "slow_fast_eval_config": package / "configs/slow_fast_params.yaml",
        "dev_flag": False,
        "sb_mapping_file_path": package / "configs/subject_mapping_table.yaml",
        "bg_mapping_file_path": package / "configs/background_mapping_table.yaml",
        "num_of_samples_per_prompt": 5,
        "static_filter_flag": False,
    }
    suite = package.parent / "vbench/VBench_full_info.json"
    bench = reference.VBenchLong(torch.device(device), str(suite), str(output))
    bench.evaluate(
        str(videos),
        "results",
        dimension_list=dimensions,
        local=True,
        mode=mode,
        **settings | changes,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("videos")
    parser.add_argument("output")
    parser.add_argument("--dimension", action="append", required=True)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    sys.path.insert(0, arguments.checkout)
    where = arguments.videos, arguments.output
    evaluate(*where, arguments.dimension, device=arguments.device, dev_flag=True)
