"""VBench: 16 dimensions of text-to-video generation."""
