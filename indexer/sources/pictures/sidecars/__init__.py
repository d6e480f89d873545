"""Files beside pictures that describe them, one module for each service's export; start at `pairing`."""
