"""Reads picture files: size, thumbnail and embedded text. May import `base`."""
