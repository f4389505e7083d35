"""Score AI-generated video on public benchmarks."""
