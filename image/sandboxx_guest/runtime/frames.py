"""The two things that a sandbox does with its host: send a frame, and await a job."""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from sandboxx_guest.shared import wire

USAGE_SECONDS = 0.5
OUT_OF_STEP_STATUS = 76


class Header(NamedTuple):
    options_size: int
    document_size: int
    seconds: float
    last_format: str


def send(target: int, kind: bytes, fields: Mapping[str, object]) -> None:
    payload = json.dumps(fields).encode()
    os.write(target, wire.HEADER.pack(kind, len(payload)) + payload)


def new_ticket() -> str:
    return os.urandom(8).hex()


def _receive(size: int) -> bytes:
    received = b""
    while len(received) < size:
        if not (piece := os.read(0, size - len(received))):
            os._exit(0)  # the host is done with this sandbox
        received += piece
    return received


def is_for_checks() -> bool:
    """The first byte on stdin settles it for as long as the sandbox lives."""
    if (purpose := _receive(1)) not in (wire.FOR_DOCUMENTS, wire.FOR_CHECKS):
        os._exit(OUT_OF_STEP_STATUS)
    return purpose == wire.FOR_CHECKS


def await_job(ticket: str) -> Header:
    """Bytes that do not start with the ticket are not from the host's hand, and end the sandbox."""
    shown, options_size, document_size, seconds, name = wire.JOB.unpack(_receive(wire.JOB.size))
    if shown != ticket.encode():
        os._exit(OUT_OF_STEP_STATUS)
    return Header(options_size, document_size, seconds, name.rstrip(b"\0").decode())
