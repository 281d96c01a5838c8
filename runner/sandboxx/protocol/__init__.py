"""The trust boundary: bytes from a sandbox in, checked values out. Nothing here does I/O."""
