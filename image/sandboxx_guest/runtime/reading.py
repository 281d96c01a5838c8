"""One reader's run: tell the format, choose the reader, read, and say how it ended."""

import importlib
from collections.abc import Callable
from typing import Any

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.opening import open_document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.shared import formats, wire
from sandboxx_guest.shared.errors import (
    Enough,
    Refusal,
    damage_message,
    is_damage,
    is_out_of_memory,
)


def _choose(format_name: str, options: dict[str, Any]) -> tuple[str, str]:
    """The first reader that has not been tried, or else the last one that has not given up."""
    if options["layout"] and format_name == "pdf":
        return formats.LAYOUT_READER, formats.LAYOUT_MODULE
    readers = formats.READERS[format_name]
    willing = [name for name in readers if name not in options["gave_up"]]
    name = next((name for name in willing if name not in options["failed"]), willing[-1])
    return name, readers[name]


def _read(data: bytes, options: dict[str, Any], out: Output) -> None:
    document = open_document(Document(data, options["password"]), out)
    name, module = _choose(document.format, options)
    out.record(wire.READER, format=document.format, reader=name)
    importlib.import_module(f"sandboxx_guest.readers.{module}").read(document, out)


def run(data: bytes, options: dict[str, Any], send: Callable[[bytes], object]) -> int:
    """Stream the records for one job, and return the exit status that goes with its end."""
    out = Output(send, options["pages"], options["max_text"])
    outcome, message = "ok", ""
    try:
        _read(data, options, out)
    except Enough:
        pass
    except Refusal as refusal:
        outcome, message = refusal.reason, str(refusal)
    except BaseException as error:
        if is_out_of_memory(error):
            outcome = "oom"
        elif is_damage(error):
            outcome, message = "corrupt", damage_message(error)
        else:
            raise
    out.record(wire.END, outcome=outcome, message=message[: wire.MAX_MESSAGE])
    return wire.OUTCOME_STATUS[outcome]
