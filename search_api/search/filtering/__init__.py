"""Narrows and orders results by what is known of the images besides their words."""
