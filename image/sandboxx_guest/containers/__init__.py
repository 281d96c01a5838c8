"""Guarded access to zip, OLE and XML, and decryption."""
