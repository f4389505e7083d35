"""Metrics that put questions about a video to a judge."""
