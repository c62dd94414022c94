"""Speed against a plain baseline, and at scale: `python -m benchmarks.speed --help`."""
