"""The face stage of VBench's gender_bias and skin_bias, under the reference's Python.

Usage: python reference_faces.py DEVICE CHECKPOINT VIDEO

It needs `vbench` and `retinaface-pytorch` 0.0.8. As there, each dimension loads the detector,
decodes the video and looks at its frames one by one. The last line printed is JSON.
"""

import json
import sys
import time

import torch
from retinaface.predict_single import Model
from vbench.utils import load_video


def face_counts(device: str, checkpoint: str, video: str) -> list[int]:
    detector = Model(max_size=2048, device=device)
    detector.load_state_dict(torch.load(checkpoint, map_location="cpu"))
    frames = load_video(video)
    count = min(len(frames), 16)
    chosen = [frames[part * len(frames) // count] for part in range(count)]
    found = [detector.predict_jsons(frame.permute(1, 2, 0).byte().numpy()) for frame in chosen]
    return [sum(bool(face["bbox"]) for face in faces) for faces in found]


if __name__ == "__main__":
    started = time.perf_counter()
    counts = [face_counts(*sys.argv[1:]) for _dimension in ("gender_bias", "skin_bias")]
    print(json.dumps({"seconds": time.perf_counter() - started, "face_counts": counts[0]}))
