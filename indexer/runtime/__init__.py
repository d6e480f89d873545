"""Runs resumable stages in this process or on Dask, through scratch files. Imports no other stage."""
