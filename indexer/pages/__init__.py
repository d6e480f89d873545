"""Finds the content images of an HTML page, and the text that belongs to each."""
