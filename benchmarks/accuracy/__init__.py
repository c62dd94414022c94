"""Both methods on real articles with human labels: `python -m benchmarks.accuracy --help`."""
