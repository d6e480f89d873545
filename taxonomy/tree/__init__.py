"""Clusters terms or topics into levels (HAC), and names the classes. May import `features`."""
