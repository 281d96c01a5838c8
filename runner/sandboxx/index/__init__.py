"""Finding files by the words inside them, with SQLite's FTS5."""
