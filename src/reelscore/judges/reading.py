"""Find the answer in a judge's text, or find that there is none."""

from __future__ import annotations

import json
import re
from typing import Any, Literal

Verdict = Literal["yes", "no"]

_WORD = re.compile(r"(?<![^\W_])(yes|no)(?![^\W_])", re.IGNORECASE)
# A verdict that opens the reply and stands alone: "No." or "**Yes**, the ...", not "No idea".
_OPENING = re.compile(
    r"[\W_]*(?:(?:final )?answer[\W_]*)?(yes|no)[*_\"'`]*[ \t]*(?:[.,;:!(\n\u2013\u2014]|- |$)",
    re.IGNORECASE,
)
_NOT = r"(?:can ?not|could not|(?:can|couldn|won)['\u2019]?t|unable to|not able to)"
_DOUBT = re.compile(
    rf"\b(?:{_NOT}|impossible to|not possible to|hard to|difficult to|no way (?:to|of))"
    r"(?: \w+){0,2} (?:tell|say|determin|answer|know|judg|assess|verif|confirm|decid|help|assist"
    r"|comply|provid|view|watch|access|analy[sz]|evaluat|process|giv)"
    r"|\b(?:not sure|unsure|unclear|uncertain|no idea|no answer|no comment|sorry"
    r"|do(?: not|n['\u2019]t) know|(?:not enough|insufficient) (?:information|evidence)"
    r"|no (?:video|images?|frames?) (?:was|were|is|are|has|have|provided|attached)"
    r"|there (?:is|are) no (?:video|images?|frames?)"
    r"|yes\W* (?:or|nor|and) \W*no|yes ?/ ?no)\b",
    re.IGNORECASE,
)


def first_verdict(text: str) -> Verdict | None:
    """The first whole word yes or no, in any case."""
    match = _WORD.search(text)
    if match is None:
        return None
    return "yes" if match[1].lower() == "yes" else "no"


def is_doubtful(text: str) -> bool:
    """Whether the judge declines, or says that it cannot tell."""
    return _DOUBT.search(text) is not None


def read_verdict(text: str) -> Verdict | None:
    """As `first_verdict`, but "I cannot tell, there is no clear view" is not a no."""
    if is_doubtful(text) and not _OPENING.match(text):
        return None
    return first_verdict(text)


def json_objects(text: str) -> list[dict[str, Any]]:
    """The JSON objects in a text, last first, whether bare, fenced or among prose."""
    decoder, start = json.JSONDecoder(strict=False, parse_constant=str), text.find("{")
    found: list[dict[str, Any]] = []
    while start >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
            found.append(value)
        except (ValueError, RecursionError):
            end = start + 1
        start = text.find("{", end)
    return found[::-1]
