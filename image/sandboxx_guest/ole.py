"""Compound (OLE) files."""

import io

from olefile import OleFileIO


def open_ole(data: bytes) -> "OleFileIO[str]":
    return OleFileIO(io.BytesIO(data))
