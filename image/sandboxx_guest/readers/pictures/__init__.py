"""Pictures, and OCR of pictures and of PDF pages."""
