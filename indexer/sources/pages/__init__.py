"""Finds an HTML page's content images, and the text of each. May import `pictures` and `base`."""
