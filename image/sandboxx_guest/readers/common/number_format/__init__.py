"""Excel's number formats, which charts use too."""
