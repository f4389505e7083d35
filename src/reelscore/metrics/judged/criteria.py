"""VideoScience's five criteria, and its scale."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

LOWEST, HIGHEST = 1, 4


@dataclass(frozen=True)
class Criterion:
    id: str
    #: Its key in a judge's reply, in the authors' files and in the experts' ratings.
    key: str
    short: str
    name: str
    weight: float


CRITERIA = (
    Criterion("prompt_consistency", "prompt_consistency", "pcs", "Prompt Consistency", 0.20),
    Criterion("phenomenon_congruency", "expected_phenomenon", "pcg", "Phenomenon Congruency", 0.30),
    Criterion("correct_dynamism", "dynamism", "cdn", "Correct Dynamism", 0.15),
    Criterion("immutability", "immutability", "imb", "Immutability", 0.15),
    Criterion("spatio_temporal_coherence", "coherence", "stc", "Spatio-Temporal Coherence", 0.20),
)
AVERAGE = "videoscience_average"
WEIGHTS = {criterion.id: criterion.weight for criterion in CRITERIA}
#: Every name of a criterion, to its metric id.
ALIASES = {name: c.id for c in CRITERIA for name in (c.id, c.key, c.short)} | {
    "phenomenon": "phenomenon_congruency",
    "spatio_temporal_continuity": "spatio_temporal_coherence",
}


def weighted(scores: Mapping[str, float]) -> float:
    """The overall score of all five, by metric id, on their own scale."""
    return math.fsum(weight * scores[metric] for metric, weight in WEIGHTS.items())


def to_unit(rating: float) -> float:
    return (min(max(rating, LOWEST), HIGHEST) - LOWEST) / (HIGHEST - LOWEST)


def to_rating(unit: float) -> float:
    return LOWEST + (HIGHEST - LOWEST) * unit
