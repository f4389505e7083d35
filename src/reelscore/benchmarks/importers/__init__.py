"""From result files to `Findings`: a module for each family of benchmarks."""
