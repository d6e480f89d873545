"""Pixels as evidence: a picture's vector, the words that it shows, and the pictures that are nearest to a query.

It may import `model` and the stages below that.
"""
