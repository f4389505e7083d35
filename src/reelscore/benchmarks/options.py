"""A benchmark's own options: one dataclass gives the flags and the keywords of `evaluate`."""

from collections.abc import Mapping
from dataclasses import field, fields
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from reelscore.errors import UsageError

T = TypeVar("T")


def option(
    default: T,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    minimum: float | None = None,
    metavar: str | None = None,
) -> T:
    """A field of type bool, int, float, str or Path, or one of those or None.

    `max_frames` becomes `--max-frames`, and a bool also gets `--no-...`.
    """
    details = {"help": help, "choices": choices, "minimum": minimum, "metavar": metavar}
    return field(default=default, metadata=details)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def value_types(options: type[Any]) -> dict[str, type[Any]]:
    """The type of each option when it is given."""
    hints = get_type_hints(options)
    return {f.name: next(iter(get_args(hints[f.name])), hints[f.name]) for f in fields(options)}


def make_options(options: type[Any], benchmark: str, given: Mapping[str, Any]) -> Any:
    """Check a call's options. None stands for one that was not given."""
    known = {f.name: f.metadata for f in fields(options)}
    types = value_types(options)
    values = {}
    for name, value in given.items():
        if value is None:
            continue
        if name not in known:
            own = ", ".join(map(flag, known))
            raise UsageError(f"{benchmark} has no option {flag(name)}. Its own are {own}.")
        choices, minimum = known[name].get("choices"), known[name].get("minimum")
        if choices and value not in choices:
            raise UsageError(f"{flag(name)} cannot be {value!r}. Choose from {', '.join(choices)}.")
        if minimum is not None and not value >= minimum:
            raise UsageError(f"{flag(name)} must be at least {minimum:g}, not {value}.")
        values[name] = Path(value).expanduser() if types[name] is Path else value
    return options(**values)
