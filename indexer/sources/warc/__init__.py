"""Reads pages and pictures from web archives. May import `pages`, `pictures` and `base`."""
