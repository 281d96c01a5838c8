"""One reader's run: tell the format, start the reader that the host names, and say how it ended."""

import importlib
from collections.abc import Callable
from typing import Any

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.opening import open_document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.shared import formats, wire
from sandboxx_guest.shared.budget import Budget
from sandboxx_guest.shared.errors import (
    Enough,
    Locked,
    Refusal,
    damage_message,
    is_damage,
    is_out_of_memory,
)


def _read(document: Document, out: Output) -> None:
    document = open_document(document, out)
    out.format, reader = document.format, out.job["readers"][document.format]
    out.record(wire.READER, format=document.format, reader=reader)
    if out.wants_details and document.format in formats.DETAILS:
        details = importlib.import_module(f"sandboxx_guest.readers.{formats.DETAILS[out.format]}")
        details.report(document, out)
    importlib.import_module(formats.module_of(document.format, reader)).read(document, out)


def run(data: bytes, job: dict[str, Any], send: Callable[[bytes], object]) -> int:
    """Stream the records for one job, and return the exit status that goes with its end."""
    out, budget = Output(send, job), Budget(job["max_unpacked"])
    outcome, message, locked = "ok", "", False
    try:
        _read(Document(data, job["password"], budget, job["hint"]), out)
    except Enough:
        pass
    except Refusal as refusal:
        outcome, message, locked = refusal.reason, str(refusal), isinstance(refusal, Locked)
    except BaseException as error:
        if is_out_of_memory(error):
            outcome = "oom"
        elif is_damage(error):
            outcome, message = "corrupt", damage_message(error)
        else:
            raise
    out.record(
        wire.END,
        outcome=outcome,
        message=message[: wire.MAX_MESSAGE],
        unpacked=min(max(budget.used, out.child_bytes.used), 1 << 62),
        more_children=out.more_children,
        locked=locked,
    )
    return wire.OUTCOME_STATUS[outcome]
