"""Indexes the documents of a user's own search index, and writes keywords and classes back under one field."""
