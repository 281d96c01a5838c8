"""The forked process, from its first instruction to the point where it has the document."""

import gc
import importlib
import io
import json
import os

from sandboxx_guest.runtime import confine, reading
from sandboxx_guest.shared import formats, wire

_RECORDS = 3
_COMMON_FORMATS = ("pdf", "docx", "doc", "rtf", "xlsx", "xlsb", "xls", "pptx", "ppt", "odt")


def preload(null: int) -> None:
    """Import the common formats' first reader in the supervisor, so that forks need not."""
    stdout = os.dup(1)
    os.dup2(null, 1)
    for name in _COMMON_FORMATS:
        importlib.import_module(formats.module_of(name, next(iter(formats.READERS[name]))))
    importlib.import_module("sandboxx_guest.containers.ole")
    os.dup2(stdout, 1)
    os.close(stdout)
    gc.freeze()  # or each fork's collector would touch, and so copy, every page


def take_descriptors(noise: int, records: int) -> None:
    """Keep stdin for now. Stdout goes nowhere, since libraries print to it.

    It is opened anew: flags set on a file shared with the supervisor would outlive the reader.
    """
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(noise, 2)
    os.dup2(records, _RECORDS)
    os.closerange(_RECORDS + 1, 64)


def _send(record: bytes) -> None:
    view = memoryview(record)
    while view:
        view = view[os.write(_RECORDS, view) :]


def run(kind: bytes, options_size: int, document_size: int) -> int:
    """Do one job and return the exit status."""
    if kind == wire.READ_JOB:
        confine.load_filter()
    _send(wire.HEADER.pack(wire.CONFINED, 0))
    # Closing stdin before anything is parsed leaves a subverted reader no way to the next job.
    with io.BufferedReader(io.FileIO(0)) as job:
        options = json.loads(job.read(options_size))
        data = job.read(document_size)
    if len(data) != document_size:
        raise EOFError("the job was cut short")
    if kind == wire.READ_JOB:
        return reading.run(data, options, _send)

    from sandboxx_guest.runtime import checks

    _send(json.dumps(checks.CHECKS[options.pop("check")](**options)).encode())
    return 0
