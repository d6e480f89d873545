"""The store in a folder: tantivy for entries, SQLite for blobs."""
