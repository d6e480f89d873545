"""The contract of a store, and its two implementations. May import `schema`."""
