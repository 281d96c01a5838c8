"""A reader's process, from its confinement to its exit."""

import io
import json
import mmap
import os
from typing import NoReturn

from sandboxx_guest.runtime import confine, reading
from sandboxx_guest.runtime.frames import Header
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.errors import is_out_of_memory

RECORDS = 3

_CRASH_STATUS = 1
_LARGEST_LIBRARY = 64 << 20


def take_descriptors(records: int, *, below: int) -> None:
    """Keep stdin for now, and close the rest. Stdout and stderr go nowhere.

    What libraries print there may be the document's words. The null device is opened anew, since
    flags set on a file shared with the parent would outlive the reader.
    """
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)
    os.dup2(null, 2)
    os.dup2(records, RECORDS)
    os.closerange(RECORDS + 1, max(below, null + 1))


def _send(record: bytes) -> None:
    view = memoryview(record)
    while view:
        view = view[os.write(RECORDS, view) :]


def _confine(seconds: float, for_checks: bool) -> None:
    try:
        confine.limit_reader(seconds)
        if not for_checks:
            confine.load_filter()
    except (OSError, ValueError) as error:
        reason = str(error).encode()
        _send(wire.HEADER.pack(wire.UNCONFINED, len(reason)) + reason)
        raise
    _send(wire.HEADER.pack(wire.CONFINED, 0))


def _do(job: Header, for_checks: bool) -> int:
    # Closing stdin before anything is parsed leaves a subverted reader no way to the next job.
    with io.BufferedReader(io.FileIO(0)) as stdin:
        options = json.loads(stdin.read(job.options_size))
        data = stdin.read(job.document_size)
    if len(data) != job.document_size:
        raise EOFError("the job was cut short")
    if not for_checks:
        return reading.run(data, options, _send)

    from sandboxx_guest.runtime import checks

    _send(json.dumps(checks.CHECKS[options.pop("check")](**options)).encode())
    return 0


def _is_short_of_memory() -> bool:
    """A library that finds no room to be loaded raises ImportError, as a missing one does."""
    try:
        mmap.mmap(-1, _LARGEST_LIBRARY, mmap.MAP_PRIVATE).close()
    except (OSError, MemoryError):
        return True
    return False


def run(job: Header, *, for_checks: bool) -> NoReturn:
    """Its status is that of `ok` or of a refusal only if it took the whole job from stdin."""
    status = _CRASH_STATUS
    try:
        _confine(job.seconds, for_checks)
        status = _do(job, for_checks)
    except BaseException as error:
        if is_out_of_memory(error) or _is_short_of_memory():
            status = wire.OUTCOME_STATUS["oom"]
    finally:
        os._exit(status)
