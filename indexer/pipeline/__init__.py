"""The stages from records to stored entries. May import `runtime` and `sources`."""
