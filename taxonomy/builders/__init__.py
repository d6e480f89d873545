"""Builds a view from the collection, from terms or from a tree. May import `classify`, `tree` and `features`."""
