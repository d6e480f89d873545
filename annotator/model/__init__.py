"""Fits and holds what is learnt from a collection. May import `candidates`, `query` and `text`."""
