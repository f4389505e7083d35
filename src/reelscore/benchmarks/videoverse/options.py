from dataclasses import dataclass
from pathlib import Path

from reelscore.benchmarks.judged.options import JudgeOptions
from reelscore.benchmarks.options import option


@dataclass(frozen=True)
class Options(JudgeOptions):
    sub_questions: bool = option(False, "Ask a physical check as its steps, which must all hold.")
    shuffle_events: bool = option(False, "Letter the events in a seeded random order.")
    shuffle_seed: int = option(0, "The seed of that order.")
    video_base_url: str | None = option(
        None, "Where Gemini finds the videos, in place of uploads.", metavar="URL"
    )
    suite: Path | None = option(None, "Prompts of your own, laid out like the official file.")
    decomposed_suite: Path | None = option(None, "Sub-questions of your own.")
