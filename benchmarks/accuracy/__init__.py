"""Every method on real articles: `python -m benchmarks.accuracy --help`."""
