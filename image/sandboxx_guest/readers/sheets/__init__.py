"""Excel's formats."""
