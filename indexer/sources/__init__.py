"""Turns files, folders and addresses into pieces of work that yield records. `plan.plan` is the way in."""
