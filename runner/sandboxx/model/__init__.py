"""Frozen results, requests, errors and units."""
