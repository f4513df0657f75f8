"""Measurements of speed and quality. `python -m benchmarks.everything` times every feature."""
