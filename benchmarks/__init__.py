"""Speed, memory and accuracy, as ratios from one run. See docs/benchmarks.md."""
