"""Scores an image's candidates, and cuts them into keywords and noise. May import every other stage."""
