"""Applies a person's corrections as entries are made, and carries them through refits and `--replace`."""
