"""A run as plain text."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from reelscore.results.run import ROWS, Run

_MOST_PROBLEMS = 10
_UNASKED = ("not asked for", "not in this run")


def summary(run: Run) -> str:
    """The scores, what they rest on, what has none and why, and where the files are."""
    card = run.scorecard
    profile = card["protocol"].get("profile") if card["protocol"].get("weights") else None
    title = card["benchmark"]["name"] + (f", {profile} profile" if profile else "")
    lines = [f"{title}: {_counts(card['coverage'])}" if run.rows else title]
    table = [("Metric", "Score", "95% interval", "Videos")]
    absent = defaultdict(list)
    for name, entry in run.metrics.items():
        if entry["available"]:
            interval = "{:.4f} to {:.4f}".format(*entry["ci95"]) if entry["ci95"] else ""
            videos = _counts(entry["coverage"]) if entry.get("coverage", {}).get("expected") else ""
            table.append((name, f"{entry['normalized_score']:.4f}", interval, videos))
        elif entry["reason"] not in _UNASKED:
            reason = entry["reason"]
            absent[
                "some of their dimensions have no score" if reason.startswith("needs ") else reason
            ].append(name)
    if len(table) > 1:
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += ["", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)]
    if absent:
        lines += [
            "",
            "No score:",
            *(f"  {', '.join(names)}: {why}" for why, names in absent.items()),
        ]
    if run.path:
        lines += ["", f"Run folder: {run.path}"]
        if (report := run.path / "report.html").is_file():
            lines.append(f"Report: {report}")
    return "\n".join(lines)


def problems(run: Run) -> list[str]:
    """Each failure, by the name of its video."""
    videos: dict[str, dict[str, None]] = defaultdict(dict)
    for row in run.rows:
        if row.status == "failed":
            videos[str(row.reason)][row.video or row.sample_id] = None
    lines = []
    for reason, names in videos.items():
        first, *others = names
        if others:
            lines.append(f"{first} and {len(others):,} more failed: {reason}")
        else:
            lines.append(reason if reason.startswith(first) else f"{first}: {reason}")
    if len(lines) > _MOST_PROBLEMS:
        return [
            *lines[:_MOST_PROBLEMS],
            f"{len(lines) - _MOST_PROBLEMS:,} more failures are in {ROWS}.",
        ]
    return lines


def _counts(coverage: Mapping[str, Any]) -> str:
    statuses = ("scored", "unscored", "missing", "failed")
    return ", ".join(f"{coverage[status]:,} {status}" for status in statuses if coverage[status])
