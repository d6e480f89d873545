"""What a later record does to a stored image. It may import `documents` and `reading`."""
