"""Parses, compiles and pages queries, and browses directories. May import `stores` and `schema`."""
