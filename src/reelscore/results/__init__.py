"""The run folder: its models, its aggregation and its statistics."""
