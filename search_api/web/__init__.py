"""The HTTP API and the web page. May import all of `search_api`."""
