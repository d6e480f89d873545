"""Sources, the Dask pipeline and the command line."""
