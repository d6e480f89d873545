"""Measurements of picdex beside its peers. Run one with `python -m benchmarks.NAME --data DIR`."""
