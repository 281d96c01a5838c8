"""Plain text, CSV and Markdown."""
