"""The stages from sources to store, and the machinery that runs them on Dask."""
