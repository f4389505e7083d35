"""Users' own prompts and targets, through the command."""

import json

import cv2
import pytest

from reelscore.benchmarks.vbench.totals import QUALITY, SEMANTIC
from reelscore.benchmarks.vbench.upstream import RESULTS
from reelscore.results.run import load_run
from support.command import reelscore
from support.videos import read_video, write_video

CHECKPOINTS = (
    "aesthetic-linear amt-s clip-vit-b32 clip-vit-l14 dino-vit-b16 grit-b musiq-spaq raft-things "
    "tag2text-swin umt-l16 viclip-l14"
)


def test_a_numbered_file_does_not_score_zero_for_its_action(seeded, tmp_path):
    seeded("umt-l16")
    videos = write_video(tmp_path / "videos" / "0001.mp4").parent
    flags = "--custom", "--dimension", "human_action", "--output-dir", tmp_path / "run"
    result = reelscore("run", "vbench", videos, *flags)
    assert result.status == 1
    assert "manifest column `action`" in result.out


@pytest.mark.parity
def test_all_sixteen_dimensions_run_from_a_manifest(shared, seeded, lite, tmp_path):
    for name in CHECKPOINTS.split():
        seeded(name)
    frames = read_video(shared / "videos/hunyuanvideo-t2v-cat-grass-official.mp4")[:9:3]
    small = [cv2.resize(frame, (256, 144), interpolation=cv2.INTER_AREA) for frame in frames]
    videos = write_video(tmp_path / "videos" / "0001.mp4", small).parent
    (manifest := tmp_path / "manifest.csv").write_text(
        "video,prompt,generation_prompt,object,objects,object_a,object_b,relationship,color,"
        "scene,action,style\n"
        "0001.mp4,A cat,A tabby cat at noon,cat,cat and dog,cat,dog,on the left of,orange,"
        "garden,petting cat,oil painting\n"
    )
    result = reelscore(
        "run", "vbench", videos, "--manifest", manifest, "--output-dir", tmp_path / "run"
    )
    run = load_run(tmp_path / "run")
    assert result.status == 0
    assert {row.metric_id for row in run.rows} == {*QUALITY, *SEMANTIC}
    # Seeded GRiT never writes "cat", so color drops the video, and there can be no total.
    assert {row.metric_id for row in run.rows if row.status != "scored"} == {"color"}
    assert "total_score" not in run.scores
    assert {(row.prompt, row.generation_prompt) for row in run.rows} == {
        ("A cat", "A tabby cat at noon")
    }
    [entry] = json.loads((run.path / RESULTS).read_text())["human_action"][1]
    assert (type(entry["video_results"]), type(entry["cor_num_per_video"])) == (bool, int)
