"""Trains the k-NN classifier, files images and suggests terms. May import `tree` and `features`."""
