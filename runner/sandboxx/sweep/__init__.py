"""Judging how hostile files end."""
