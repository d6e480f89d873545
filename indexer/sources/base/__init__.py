"""What every reader needs: files, their kinds, addresses, cells and dates. Imports no reader."""
