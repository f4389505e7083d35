import json

import pytest

from reelscore.benchmarks.videoverse.marks import common_subsequence, subquestion_metrics
from reelscore.benchmarks.videoverse.scoring import SCORING, components, point_counts, rows_of
from reelscore.benchmarks.videoverse.suite import read_suite, with_sub_questions
from reelscore.errors import InputError
from reelscore.results.rows import Record
from reelscore.results.scoring import by_metric


def case(shared, name):
    folder = shared / "reference" / "import" / f"videoverse-{name}"
    return (json.loads((folder / file).read_text()) for file in ("eval_res.json", "expected.json"))


def scores(suite, results):
    absent = Record.missing("no result")
    rows = [r for k, p in suite.items() for r in rows_of(p, p.sample(), results.get(k, absent))]
    return {m.id: m.value(by_metric(rows).get(m.id, [])) for m in SCORING.measures}


def test_the_suite_has_its_published_size(shared):
    suite = with_sub_questions(read_suite())
    checks = [check for prompt in suite.values() for check in prompt.checks]
    assert (len(suite), sum(len(p.events) for p in suite.values()), len(checks)) == (300, 815, 793)
    assert sum(len(check.sub_questions) for check in checks) == 560


@pytest.mark.parametrize(
    ("name", "limit"), [("full", None), ("partial", None), ("free-text", 25), ("subquestions", 40)]
)
def test_scores_are_the_references(shared, name, limit):
    results, expected = case(shared, name)
    assert scores(read_suite(limit=limit), results) == pytest.approx(expected["metrics"], abs=1e-12)


def test_counts_are_those_of_the_authors_script_and_of_worldfoundry(shared):
    results, expected = case(shared, "full")
    table = shared / "reference/import/videoverse-full/reference_output/raw_metric_table.jsonl"
    assert point_counts(read_suite(), results) == expected["cal_acc"]
    theirs = json.loads(table.read_text().splitlines()[0])
    assert components(read_suite(), results) == theirs["components"]
    assert subquestion_metrics(results.values()) == theirs["subquestion_components"]


def test_sub_question_metrics_are_the_references(shared):
    results, expected = case(shared, "subquestions")
    assert subquestion_metrics(results.values()) == expected["subquestions"]


def test_sub_questions_stand_in_only_when_no_check_was_answered(shared):
    suite = read_suite(limit=1)
    check = {"sub_question_results": [{"res": res} for res in ("yes", "no", "yes", "?")]}
    results = {key: {"verification_checks": [check]} for key in suite}
    assert scores(suite, results)["qa_accuracy"] == pytest.approx(2 / 3)
    check["res"] = "no"
    assert scores(suite, results)["qa_accuracy"] == 0


@pytest.mark.parametrize(("reply", "points"), [("ABC", 3), ("CBA", 1), ("AXABBC", 3), ("", 0)])
def test_events_earn_their_longest_run_in_order(reply, points):
    assert common_subsequence("ABC", reply) == points


@pytest.mark.parametrize(
    "content", [[], {"a": 3}, {"a": {}}, {"a": {"verification_checks": [{"question": "Is it?"}]}}]
)
def test_a_malformed_suite_names_its_file(tmp_path, content):
    (path := tmp_path / "mine.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=r"mine\.json"):
        read_suite(path)
