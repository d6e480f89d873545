"""Splits text into words and gives each its lemma, key and WordNet facts. Imports no other stage."""
