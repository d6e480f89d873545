"""The field that picdex adds to a user's documents: its mapping, its values and the query that ranks by it.

It speaks to no server.
"""
