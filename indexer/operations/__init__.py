"""Whole changes to a collection, and exports. May import `pipeline`, `runtime` and `sources`."""
