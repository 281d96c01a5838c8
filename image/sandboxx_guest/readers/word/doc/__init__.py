"""Word 6 to 2003."""
