"""Searching by a picture that a visitor sends."""
