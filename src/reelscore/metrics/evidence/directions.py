"""Directions in the picture, in words and in degrees."""

import math

_WORDS = (
    "right", "up and right", "up", "up and left", "left", "down and left", "down", "down and right"
)  # fmt: skip


def degrees(right: float, down: float) -> int:
    """Anticlockwise as seen: 0 is right and 90 is up."""
    return round(math.degrees(math.atan2(-down, right))) % 360


def direction(right: float, down: float) -> str:
    """The nearest of eight directions."""
    return _WORDS[round(degrees(right, down) / 45) % 8]
