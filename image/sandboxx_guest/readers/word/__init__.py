"""Word-processing formats."""
