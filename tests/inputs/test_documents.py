import json
import math

import pytest

from reelscore.errors import InputError
from reelscore.inputs import documents
from reelscore.inputs.documents import parse_documents, read_json
from reelscore.inputs.values import to_id, to_number


def read(tmp_path, text, name="r.json", encoding="utf-8", **options):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_json(tmp_path / name, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_json_reads_in_any_encoding(tmp_path, encoding):
    assert read(tmp_path, '{\r\n"prompt": "café"}\r\n', encoding=encoding) == {"prompt": "café"}


def test_json_lines_are_a_list_whatever_the_suffix_or_count(tmp_path):
    assert read(tmp_path, '{"a": 1}\n\n{"a": 2}\n') == [{"a": 1}, {"a": 2}]
    assert read(tmp_path, '{"a": 1}\n', "r.jsonl") == [{"a": 1}]
    assert read(tmp_path, '[{"a": 1}]', "r.jsonl") == [{"a": 1}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"NaN": 1,\n"b": NaN}', "line 2: NaN is not a number"),
        ('{"a": 1}\n{"a": -Infinity}', "line 2: -Infinity is not a number"),
        ('{"a": 1,\n}', "line . *.*comma"),
        ("<html>", "line 1, column 1: not valid JSON at '<html>'"),
        ('{"a": 1, "a": 2}', "the key 'a' stands twice"),
        ("[" * 65 + "]" * 65, "limit of 64 levels"),
        ("[" * 200_000, "limit of 64 levels"),
        ("1" * 5000, "too long"),
        ("\n", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"r\.json.*{message}"):
        read(tmp_path, text)


def test_the_limits_are_the_stated_ones(tmp_path, monkeypatch):
    assert str(read(tmp_path, "[" * 64 + "]" * 64)).count("[") == 64
    monkeypatch.setattr(documents, "MAX_CONTAINERS", 2)
    with pytest.raises(InputError, match="limit of 2 JSON objects"):
        read(tmp_path, "[[], {}]")


def test_a_file_cut_anywhere_is_called_cut():
    text = json.dumps({"a": [1.5e-9, -2, True, None, {"b": 'x"\\é y'}]}, indent=1)
    for end in range(1, len(text)):
        with pytest.raises(InputError, match=r"line \d+, column \d+: .*cut short"):
            parse_documents(text[:end], "r.json")


def test_a_caller_may_check_nan_itself(tmp_path):
    assert math.isnan(read(tmp_path, "[NaN]", allow_nan=True)[0])


def test_half_an_emoji_becomes_a_replacement_character(tmp_path):
    text = r'["\ud83d", "\ud83d\ude00", "\\ud83d"]'
    assert read(tmp_path, text) == ["\ufffd", "\U0001f600", "\\ud83d"]


@pytest.mark.parametrize(
    ("value", "number"),
    [("0,583", 0.583), ("72 %", 0.72), (" 1e-2", 0.01), ("\u22121", -1), ("n/a", None), (3, 3)],
)
def test_numbers(value, number):
    assert to_number(value, "here") == number


@pytest.mark.parametrize("value", [True, math.inf, "1e999", "1_0", "about 3", [1], "#DIV/0!"])
def test_what_is_no_number_is_refused(value):
    with pytest.raises(InputError, match=r"here: .* is not a number"):
        to_number(value, "here")


def test_ids():
    assert {to_id(value) for value in (94, 94.0, "094", " 94.00 ", "94,0")} == {"94"}
    assert [to_id(value) for value in ("000", "94.5", "007a")] == ["0", "94.5", "007a"]
