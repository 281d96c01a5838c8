"""The table of documents, and what the families share."""

import random
from collections.abc import Callable

Maker = Callable[[], bytes]

DOCUMENTS: dict[str, Maker] = {}

# A window title, a colour by the one-character CSI, and a right-to-left override.
TERMINAL_CODES = "\x1b]0;title\x07 \x9b31m \u202etxt.exe"


def document(name: str) -> Callable[[Maker], Maker]:
    def register(make: Maker) -> Maker:
        DOCUMENTS[name] = make
        return make

    return register


def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)
