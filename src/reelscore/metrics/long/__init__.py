"""Long videos: the same metrics, clip by clip."""
