"""Moved to `reelscore.metrics.targets`."""

from reelscore.metrics.targets import NoTarget, TargetMetric, given, required

__all__ = ["NoTarget", "TargetMetric", "given", "required"]
