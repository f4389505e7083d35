"""VBench++ for long video: the 16 dimensions, clip by clip."""
