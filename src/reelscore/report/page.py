"""Templates, styles, scripts and data joined into one page that opens from disk."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reelscore.report import wording


def render(template: str, *, styles: Sequence[str], scripts: Sequence[str], **context: Any) -> str:
    """Fill a template in, with the named files of `static/` inside it."""
    script = _joined(["page.js", "player.js", *scripts])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # The page itself forbids the network and every script but its own.
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src 'self' file: data:; media-src 'self' file:"
    )
    style = _joined(["page.css", *styles])
    page = _environment().get_template(template)
    return page.render(context, policy=policy, style=Markup(style), script=Markup(script))


def as_data(value: Any) -> Markup:
    """One line of JSON that cannot end the script element around it."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return Markup(text.replace("<", "\\u003c"))


def _joined(names: Sequence[str]) -> str:
    folder = files("reelscore.report") / "static"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("reelscore.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        data=as_data,
        label=wording.label,
        score=wording.score,
        signed=wording.signed,
        span=wording.span,
        counted=wording.counted,
        share=lambda value: f"{min(max(value, 0), 1):.4f}",
    )
    return environment
