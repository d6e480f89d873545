"""What a person may decide of images, what they have decided, and what is left to review. May import `search`."""
