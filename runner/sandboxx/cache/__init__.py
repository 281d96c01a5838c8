"""Pages that were read before."""
