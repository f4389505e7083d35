"""Pinned suites and weights: where they come from, where they are kept, how they are checked."""
