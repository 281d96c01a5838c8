"""Walking, opening and writing the user's files."""
