"""What the host imports too. Standard library only."""
