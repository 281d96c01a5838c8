"""Metadata, active content and embedded files, where they lie in the container."""
