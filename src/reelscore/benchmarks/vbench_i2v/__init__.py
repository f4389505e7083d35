"""VBench++ for video that was generated from an image."""
