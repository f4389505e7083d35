"""Cut the suite's photographs to an aspect ratio that its authors do not ship."""

import random
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from reelscore.errors import UsageError

READY_MADE = ("1-1", "8-5", "7-4", "16-9")


class Ratio(NamedTuple):
    """Width to height. It is not reduced: 10-8 gives slightly other crops than 5-4."""

    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Ratio":
        parts = re.fullmatch(r"\s*([1-9]\d{0,3})\s*[-:x/]\s*([1-9]\d{0,3})\s*", text)
        if not parts or not 1 <= int(parts[1]) / int(parts[2]) < 1.7778:
            raise UsageError(
                f"--ratio {text!r} is not a ratio from 1-1 to 16-9. "
                f"Give width-height, such as {', '.join(READY_MADE)} or 5-4."
            )
        return cls(int(parts[1]), int(parts[2]))

    def __str__(self) -> str:
        return f"{self.width}-{self.height}"


def _offset(start: int, length: int, wanted: int, room: int) -> int:
    """Where a span of `wanted` pixels begins, so that it holds the given one and fits the room."""
    # VBench's crop is the first draw of this very generator.
    low, high = max(start + length - wanted, 0), min(start + wanted, room) - wanted
    return random.Random(123).randint(low, high)


def crop_box(record: Mapping[str, Any], ratio: Ratio) -> tuple[int, int, int, int]:
    """Left, top, width and height in the original, from a record of `i2v-bench-info.json`.

    A record holds a square and a 16:9 box, one inside the other. The crop lies between them.
    """
    left, top, _, _ = record["first_crop"]["first_bbox"]
    outer = record["second_crop"]
    x, y, inner_width, inner_height = outer["second_bbox"]
    if outer["width"] == outer["height"]:
        unit = outer["width"] // ratio.width
        top += _offset(y, inner_height, unit * ratio.height, outer["height"])
    else:
        unit = outer["height"] // ratio.height
        left += _offset(x, inner_width, unit * ratio.width, outer["width"])
    return int(left), int(top), int(unit * ratio.width), int(unit * ratio.height)
