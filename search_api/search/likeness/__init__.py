"""Images that are like each other: near copies, related images, and a first screen without repeats."""
