"""Turns images, terms and broad subjects into vectors. Imports no other stage."""
