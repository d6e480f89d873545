"""Measures keywords, search and directories against labels. May import `library` and all below it."""
