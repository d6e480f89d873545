"""The store in a folder: tantivy and SQLite. May import the contract, but not the other store."""
