"""Proving the protections on this host."""
