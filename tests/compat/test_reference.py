"""The reference cases, through WorldFoundry's command lines."""

import pytest

import reelscore
from reelscore.compat import videoverse_subquestion_metrics
from support.imports import CASES, read, scores_in

ROW_FIELDS = (
    "metric_id",
    "available",
    "raw_score",
    "normalized_score",
    "score",
    "name",
    "group",
    "higher_is_better",
    "components",
    "subquestion_components",
    "raw_metric_name",
    "raw_value",
    "dimensions",
    "raw_score_range",
    "reason",
)
FLAGS = (
    "normalization_ok",
    "official_results_imported",
    "official_benchmark_verified",
    "integration_evidence",
)


def test_all_cases_are_found(shared):
    assert len(CASES) >= 34


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_what_it_expects(name, case, tmp_path, monkeypatch):
    case = case(name)
    result, expected = case.run(tmp_path, monkeypatch), case.expected
    assert result.status == expected["exit_code"], result.err
    assert isinstance(result.json, dict)
    assert ("error: " in result.err) == bool(result.status)
    case.check(scores_in(tmp_path / "out"))

    card = read(tmp_path / "out" / "scorecard.json")
    assert (
        reelscore.load_run(tmp_path / "out").scores.items() <= scores_in(tmp_path / "out").items()
    )
    if "counts" in expected:
        parts = card["metrics"]["per_metric"]["videoverse_average"]["components"]
        found = parts["verification_checks"] | parts["official_leaderboard_counts"]
        found |= {f"event_{key}": value for key, value in parts["event_following"].items()}
        assert {key: found[key] for key in expected["counts"]} == expected["counts"]
        assert card["eligibility"]["full_suite_valid"] == expected["full_suite_valid"]
    if "subquestions" in expected:
        assert_within(expected["subquestions"], videoverse_subquestion_metrics(read(case.input)))
    if "cal_acc" in expected and name != "videoverse-free-text":  # its script reads only "yes"
        assert card["point_counts"] == expected["cal_acc"]
    if (weighted := expected.get("weighted_average")) is not None:
        average = card["metrics"]["per_metric"]["videoscience_average"]
        assert average["weighted_average"] == pytest.approx(weighted, abs=1e-9)


def assert_within(theirs, ours, at=""):
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            assert key in ours, f"{at}.{key} is absent"
            assert_within(value, ours[key], f"{at}.{key}")
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs, abs=1e-9), at
    else:
        assert ours == theirs, at


def by_id(rows):
    return {row["metric_id"]: {key: row[key] for key in ROW_FIELDS if key in row} for row in rows}


@pytest.mark.parametrize(
    "name", ["videoverse-full", "videoscience-judge-json", "videoscience-zoo", "vbench-long"]
)
def test_each_result_of_the_reference_output_is_in_ours(name, case, tmp_path, monkeypatch):
    case = case(name)
    printed = case.run(tmp_path, monkeypatch).json
    reference, out = case.folder / "reference_output", tmp_path / "out"
    theirs, ours = read(reference / "scorecard.json"), read(out / "scorecard.json")

    files = {path.name for path in reference.iterdir()} - {"stdout.json", "cal_acc_report.json"}
    assert files <= {path.name for path in out.iterdir()}
    assert theirs["artifacts"].keys() <= ours["artifacts"].keys()
    assert all((out / path).exists() for path in ours["artifacts"].values())
    carried = {key: theirs[key] for key in ("schema_version", *FLAGS)} | {
        "run": {key: theirs["run"][key] for key in ("status", "returncode")},
        "benchmark": {
            k: v for k, v in theirs["benchmark"].items() if k in ("benchmark_id", "variant")
        },
        "eligibility": {k: v for k, v in theirs["eligibility"].items() if k != "reasons"},
        "metrics": {
            "leaderboard": theirs["metrics"]["leaderboard"],
            "groups": theirs["metrics"].get("groups", {}),
            "per_metric": by_id(theirs["metrics"]["per_metric"].values()),
        },
    }
    assert_within(carried, ours)
    assert_within(*(by_id(read(folder / "raw_metric_table.jsonl")) for folder in (reference, out)))

    shown = read(reference / "stdout.json")
    assert shown.keys() <= printed.keys()
    assert_within({key: value for key, value in shown.items() if isinstance(value, bool)}, printed)
    if name == "videoverse-full":
        theirs["dataset"]["video_coverage"]["generated_artifact_dir"] = str(tmp_path / "videos")
        for key in ("result_coverage", "video_coverage", "manifest_stats"):
            assert ours["dataset"][key] == theirs["dataset"][key]
        pairs = [
            {(row["prompt_id"], row["available"]) for row in read(at / "per_sample_scores.jsonl")}
            for at in (reference, out)
        ]
        assert pairs[0] == pairs[1]
    elif name == "vbench-long":
        both = [read(folder / "dimension_scores.json") for folder in (reference, out)]
        assert both[0]["variant"] == both[1]["variant"]
        assert_within(*(by_id(one["dimensions"]) for one in both))
    else:
        for key, entry in theirs["metrics"]["per_metric"].items():
            # WorldFoundry counts each video twice, and the file's summary once more.
            assert (
                2 * ours["metrics"]["per_metric"][key]["sample_count"] + 1 == entry["sample_count"]
            )
