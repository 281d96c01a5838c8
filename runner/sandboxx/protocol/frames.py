"""Splitting a sandbox's byte stream into frames, whatever the reads' sizes."""

import struct
from collections.abc import Iterator, Mapping

from sandboxx.model.errors import Violation


class FrameDecoder:
    """For any header of a kind and a length. Both are checked before the payload is awaited."""

    def __init__(self, header: struct.Struct, limits: Mapping[bytes, int]) -> None:
        self._header = header
        self._limits = limits
        self._buffer = bytearray()

    @property
    def inside_frame(self) -> bool:
        return bool(self._buffer)

    def feed(self, untrusted: bytes) -> Iterator[tuple[bytes, bytes]]:
        buffer, start = self._buffer, self._header.size
        buffer += untrusted
        while len(buffer) >= start:
            kind, length = self._header.unpack_from(buffer)
            if kind not in self._limits:
                raise Violation("it sent a record of an unknown kind")
            if length > self._limits[kind]:
                raise Violation("it announced a record that is too long")
            if len(buffer) < start + length:
                return
            payload = bytes(buffer[start : start + length])
            del buffer[: start + length]
            yield kind, payload
