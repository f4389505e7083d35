import pytest

from reelscore.judges.reading import json_objects, read_verdict


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Yes", "yes"),
        ("**NO**", "no"),
        ("__Yes__", "yes"),
        ("Answer: no.", "no"),
        ("Her eyes are closed, so no.", "no"),
        ("Yes, though the colour is hard to tell.", "yes"),
        ("No. The label cannot be verified because it is absent.", "no"),
        ("The ball cannot roll uphill here, so yes.", "yes"),
        ("Her eyes are closed.", None),
        ("Unknown", None),
        ("I cannot tell.", None),
        ("I cannot tell: there is no clear view of it.", None),
        ("It can\u2019t be determined, as no ax is in focus.", None),
        ("I'm sorry, I can't answer yes or no.", None),
        ("Yes or No", None),
        ("No idea.", None),
        ("No video was provided.", None),
        ("There is no way to know.", None),
        ("", None),
    ],
)
def test_a_verdict_is_a_whole_word_from_a_judge_that_commits(text, verdict):
    assert read_verdict(text) == verdict


def test_json_is_found_in_fences_and_prose_last_first():
    text = 'Use {braces} as in {"a": 1}.\n```json\n{"b": {"c": "}\n"}}\n```\nDone {'
    assert list(json_objects(text)) == [{"b": {"c": "}\n"}}, {"a": 1}]
