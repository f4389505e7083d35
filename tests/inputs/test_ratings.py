import json

import pytest

from reelscore.errors import InputError
from reelscore.inputs.ratings import Rating, read_ratings

DIMENSIONS = {"immutability": "immutability", "coherence": "coherence", "stc": "coherence"}


@pytest.fixture
def read(tmp_path):
    def read(text, name="ratings.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_ratings(tmp_path / name, DIMENSIONS)

    return read


EXPECTED = [Rating("a", "94", "immutability", 2.5), Rating("a", "94", "coherence", 4)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("generator,video,immutability,STC\na,94,2.5,4\n", "utf-8"),
        ("model,id,dimension,rating\na,94.0,immutability,2.5\na,094,Coherence,4\n", "utf-8-sig"),
        (
            "Study 2\r\n\r\nModel;Video ID;Immutability;Coherence\r\na;94;2,5;4\r\nb;1;;n/a\r\n",
            "utf-16",
        ),
        ('[{"generator": "a", "video": 94, "immutability": 2.5, "coherence": 4}]', "utf-8"),
    ],
)
def test_every_layout_gives_the_same_ratings(read, text, encoding):
    assert read(text, encoding=encoding).ratings == EXPECTED


def test_a_lone_rating_is_overall_and_a_rank_is_turned_round(read):
    assert read("generator,score,rank\na,3,1\n").ratings == [Rating("a", None, "overall", 3)]
    assert read("generator,rank\na,2\n").ratings == [Rating("a", None, "overall", -2)]


def test_a_misspelt_dimension_is_named(read):
    found = read("generator,rater,coherence,imutability\na,x,1,2\n")

    assert found.notes == ["Columns that name no metric of the runs, left out: imutability."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("generator,rating\na,good\n", r"ratings.csv, line 2, rating: 'good' is not a number"),
        ("generator,rating\na,1\n,2\n", "line 3: has a rating but no generator"),
        ("generator,rating,score\na,1,2\n", "both 'rating' and 'score'"),
        ("generator,sharpness\na,1\n", "holds no rating"),
        ("generator,rating\n", "holds no rating"),
        ("rating\n1\n", "does not say what was rated"),
        ('{"1": {"coherence": {"a": [1]}, "dynamism": 3}}', "id '1', 'dynamism': expected"),
        ('{"1": {"coherence": {"a": [NaN]}}}', "NaN is not a number"),
    ],
)
def test_bad_files_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_annotations_keep_slips_and_drop_what_is_no_rating(read):
    document = {
        "7": {"coherence": {"a": [4, None, 5]}},
        "8": {"coherence": {"https": [-8253853, None, None]}},
        "9": {},
    }
    found = read(json.dumps(document), "annotations.json")

    assert found.ratings == [Rating("a", "7", "coherence", 4), Rating("a", "7", "coherence", 5)]
    assert [note.rpartition(" ")[2] for note in found.notes[1:]] == ["1.", "1."]
    assert "experts" in found.credit
