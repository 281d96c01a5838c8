"""The blocks, and the one writer that turns them into records."""
