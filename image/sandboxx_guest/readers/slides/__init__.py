"""PowerPoint's formats."""
