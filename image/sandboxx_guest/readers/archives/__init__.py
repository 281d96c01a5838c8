"""Archives and compressed files. They have no text of their own, only children."""
