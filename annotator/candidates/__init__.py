"""Finds each image's candidate words and phrases, on flat arrays of token numbers. May import `text`."""
