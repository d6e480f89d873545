"""The stored document, the two stores, queries, the HTTP API and the web page."""
