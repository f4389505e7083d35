"""What the benchmarks with a judge have in common."""
