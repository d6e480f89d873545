"""Turns files and addresses into pieces of work that yield records; start at `plan`. Imports no other stage."""
