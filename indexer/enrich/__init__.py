"""Indexes a user's own search index and writes one field back. May import `library` and all below it."""
