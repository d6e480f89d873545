"""Measures a collection's keywords, search and directory against labels that its owner trusts."""
