"""Downloads pictures by their addresses, when the owner asks for that. May import `pictures` and `base`."""
