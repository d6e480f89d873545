"""Files images in a person's classes by their words. It imports nothing heavy, so that a search can use it too."""
