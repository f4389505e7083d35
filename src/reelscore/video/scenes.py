"""Find hard cuts with PySceneDetect, as VBench-Long configures it."""

from collections.abc import Iterable

import cv2

from reelscore.video.frames import Frames

THRESHOLD = 35.0


def find_cuts(frames: Iterable[Frames], fps: float) -> list[int]:
    """The first frame of every scene but the first, for RGB frames given one by one."""
    from scenedetect import ContentDetector, FrameTimecode
    from scenedetect.scene_manager import compute_downscale_factor

    detector = ContentDetector(threshold=THRESHOLD)
    cuts: set[int] = set()
    for index, frame in enumerate(frames):
        # PySceneDetect's own reader shrinks frames in this way before a detector sees them.
        height, width = frame.shape[:2]
        factor = compute_downscale_factor(max(height, width))
        size = max(1, round(width / factor)), max(1, round(height / factor))
        small = cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_RGB2BGR)
        found = detector.process_frame(FrameTimecode(index, float(fps)), small)
        cuts.update(cut.frame_num for cut in found)
    return sorted(cuts)
