"""Which format a file is."""
