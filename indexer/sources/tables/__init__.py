"""Reads rows of CSV, JSON, workbooks and Parquet as records. May import `pictures` and `base`."""
