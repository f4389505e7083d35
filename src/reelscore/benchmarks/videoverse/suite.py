"""The VideoVerse suite: each prompt's events and checks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reelscore.assets.asset import suite_file
from reelscore.assets.store import obtain
from reelscore.errors import InputError
from reelscore.inputs.documents import read_json
from reelscore.inputs.sample import Sample
from reelscore.inputs.values import quote

_SOURCE = (
    "OpenEnvision/WorldFoundry/bc062d7ac08bd911528f6fe7587469f5a6ba21fa"
    "/worldfoundry/data/benchmarks/assets/videoverse/prompt"
)
SUITE = suite_file(
    "videoverse/prompts_of_VideoVerse.json",
    f"{_SOURCE}/prompts_of_VideoVerse.json",
    "3ac785be2d8f2501fa23f9e5bd2b2c6be5626b2bf48698e2f145dfa7dd1630c2",
    "Apache-2.0",
)
DECOMPOSED = suite_file(
    "videoverse/prompts_of_VideoVerse_decomposed.json",
    f"{_SOURCE}/prompts_of_VideoVerse_decomposed.json",
    "1eebcee8a01d3bb48ea806c7a52d99db51cd11b4e1f94ebef0480558fe84d3aa",
    "Apache-2.0",
)
_MOST_EVENTS = 26  # one letter each


@dataclass(frozen=True)
class Check:
    type: str
    question: str
    sub_questions: tuple[str, ...] = ()
    #: False where the suite tells the judge to skip it. It still counts in the denominators.
    asked: bool = True


@dataclass(frozen=True)
class Prompt:
    id: str
    text: str
    #: In their true order.
    events: tuple[str, ...]
    checks: tuple[Check, ...]
    #: The suite's own object, to which `eval_res.json` adds the replies.
    entry: Mapping[str, Any] = field(repr=False, compare=False)

    def sample(self, source: Path | None = None, video: str = "") -> Sample:
        return Sample(self.id, source, video or f"{self.id}.mp4", self.text)


def read_suite(path: Path | None = None, limit: int | None = None) -> dict[str, Prompt]:
    """The prompts by id, sorted; the first `limit` of them. The official suite by default."""
    path = path or obtain(SUITE)
    entries = read_json(path)
    if not isinstance(entries, dict) or not entries:
        raise InputError(f"{path}: expected an object of prompts by id, as in {SUITE.name}.")
    return {key: _prompt(key, entries[key], path) for key in sorted(entries)[:limit]}


def with_sub_questions(suite: Mapping[str, Prompt], path: Path | None = None) -> dict[str, Prompt]:
    """The suite with the sub-questions of the decomposed file, joined by id and question."""
    found = {
        (prompt.id, check.question): check.sub_questions
        for prompt in read_suite(path or obtain(DECOMPOSED)).values()
        for check in prompt.checks
    }

    def joined(key: str, check: Check) -> Check:
        return replace(check, sub_questions=found.get((key, check.question), check.sub_questions))

    return {
        key: replace(prompt, checks=tuple(joined(key, check) for check in prompt.checks))
        for key, prompt in suite.items()
    }


def _prompt(key: str, entry: Any, path: Path) -> Prompt:
    try:
        plan = (entry.get("t2v_eval_event_info") or {}).get("verification_plan") or []
        events = tuple(_text(event, "event_description") for event in plan)
        checks = tuple(map(_check, entry.get("verification_checks") or []))
        text = (entry.get("t2v_following_prompt") or {}).get("t2v_prompt") or ""
        if not (events or checks):
            raise ValueError("it has neither events nor checks")
        if len(events) > _MOST_EVENTS:
            raise ValueError(f"it has more than {_MOST_EVENTS} events")
    except (AttributeError, TypeError, ValueError) as error:
        cause = error if isinstance(error, ValueError) else "a field has the wrong type"
        raise InputError(
            f"{path}, prompt {quote(key)}: {cause}. Lay it out like the prompts of {SUITE.name}."
        ) from None
    return Prompt(key, str(text), events, checks, entry)


def _check(item: Any) -> Check:
    parts = item.get("decomposed_sub_questions") or []
    if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
        raise ValueError("decomposed_sub_questions is not a list of texts")
    asked = item.get("check") is not False
    return Check(_text(item, "check_type"), _text(item, "question"), tuple(parts), asked)


def _text(item: Any, name: str) -> str:
    value = item.get(name)
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"one {name} is absent or empty")
    return value.strip()
