"""The guest's writer and the host's checks and renderers, joined with no sandbox between them."""

import json
from contextlib import closing, suppress
from dataclasses import replace

from sandboxx import Result
from sandboxx.config.settings import Settings
from sandboxx.model import ranges
from sandboxx.pipeline.assemble import Assembly
from sandboxx.pipeline.plan import Read, Verdict
from sandboxx.pipeline.progress import Progress
from sandboxx.protocol.job import Job
from sandboxx.protocol.transcript import Transcript
from sandboxx_guest.output.writer import Output
from sandboxx_guest.shared import marks, wire
from sandboxx_guest.shared.errors import Enough

JOB = Job(readers={"pdf": "pymupdf"})


def record(kind, payload=b"", /, **fields):
    payload = json.dumps(fields).encode() if fields else payload
    return wire.HEADER.pack(kind, len(payload)) + payload


def split(stream):
    while stream:
        size = wire.HEADER.size + wire.HEADER.unpack_from(stream)[1]
        yield stream[:size]
        stream = stream[size:]


def written(*pages, max_text=JOB.max_text):
    """What an honest reader sends for these pages of blocks."""
    sent = []
    out = Output(sent.append, replace(JOB, max_text=max_text).options())
    out.record(wire.READER, format="pdf", reader="pymupdf")
    with suppress(Enough):
        for number in out.pages(len(pages)):
            with out.page(number):
                out.add(pages[number - 1])
    out.record(wire.END, outcome="ok", message="")
    return b"".join(sent)


OPENING = (
    record(wire.READER, format="pdf", reader="pymupdf")
    + record(wire.COUNT, pages=1, encrypted=False)
    + record(wire.PAGE, number=1)
)


def forged(text, page_marks, targets=()):
    """One page with whatever marks."""
    return (
        OPENING
        + record(wire.TEXT, text.encode())
        + record(wire.LINKS, "\n".join(targets).encode()) * bool(targets)
        + record(wire.MARKS, b"".join(marks.MARK.pack(*mark) for mark in page_marks))
        + record(wire.PAGE_END, cut=False)
        + record(wire.END, outcome="ok", message="")
    )


def received(*pieces, to="text", max_text=JOB.max_text):
    """The result that the host makes of a stream."""
    with (
        closing(Progress(ranges.ALL, max_text)) as progress,
        closing(Assembly(Settings(to=to, max_text=max_text))) as assembly,
    ):
        transcript = Transcript(replace(JOB, max_text=max_text), progress.spool.keep, None)
        for piece in pieces:
            transcript.feed(piece)
        assert transcript.complete
        progress.add(Read(purpose="text", readers={}, parts=()), transcript, Verdict("ok"))
        pages = assembly.add(progress).pages
        return Result(status="ok", text=assembly.text(), truncated=assembly.is_cut, pages=pages)
