"""Scripts that make the weights and tables which picdex ships. Run one with `python -m fitting.NAME`."""
