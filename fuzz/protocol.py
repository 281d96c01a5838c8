"""Fuzz the host's side of the trust boundary: records in, and text, Markdown and HTML out.

Anything but a Violation is a finding, and so is output that is too long or not well formed.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import atheris

with atheris.instrument_imports(include=["sandboxx", "sandboxx_guest"]):
    from sandboxx.config.settings import OUTPUTS, Settings
    from sandboxx.model import ranges
    from sandboxx.model.errors import Violation
    from sandboxx.pipeline.assemble import Assembly
    from sandboxx.pipeline.plan import Read, Verdict
    from sandboxx.pipeline.progress import Progress
    from sandboxx.protocol.job import Job
    from sandboxx.protocol.transcript import Transcript
    from sandboxx_guest.output.blocks import Aside, Cell, Link, NoteMark, Paragraph, Table
    from sandboxx_guest.output.writer import Output
    from sandboxx_guest.shared import wire

JOB = Job(readers={"pdf": "pymupdf"}, max_text=2000, max_children=3, max_unpacked=100)
STEP = Read(purpose="text", readers=JOB.readers, parts=(ranges.ALL,))


def seed() -> bytes:
    sent: list[bytes] = []
    out = Output(sent.append, JOB.options())
    out.record(wire.READER, format="pdf", reader="pymupdf")
    out.metadata(title="Title")
    out.active("macro", "detail")
    out.child("name", b"bytes")
    out.unread_child(None, 9, "encrypted", "why")
    for number in out.pages(2):
        with out.page(number, "label"):
            out.warn("damaged", "how")
            linked = [Link("é<a>", "https://example.com/"), NoteMark("1")]
            out.add([Paragraph(linked, "item", 0, "1."), Paragraph("a\n```", "code")])
            out.add([Table([[Cell(linked, 2, 2), "", "c"], ["", "", "d"]])] * (number - 1))
            out.add([Aside("note", [Paragraph("# note", "heading", 1)], "1")])
    out.record(wire.END, outcome="ok", message="", unpacked=5, more_children=False, locked=False)
    return b"".join(sent)


def try_stream(stream: bytes) -> None:
    with closing(Progress(ranges.ALL, JOB.max_text)) as progress:
        transcript = Transcript(JOB, progress.spool.keep, progress.spool.keep)
        try:
            transcript.feed(stream[: len(stream) // 3])
            transcript.feed(stream[len(stream) // 3 :])
        except Violation:
            pass  # the pages before it are kept
        progress.add(STEP, transcript, Verdict("crash"))
        progress.verdict = Verdict("crash")
        for to in OUTPUTS if transcript.pages else ():
            most = 100 + len(stream)
            with closing(Assembly(Settings(to=to, max_text=most))) as assembly:
                pages = assembly.add(progress).pages
                text = assembly.text()
            assert len(text) <= most and "\x1b" not in text
            assert all(0 <= page.start <= page.end <= len(text) for page in pages)
            if to == "html":
                ElementTree.fromstring(text)


if __name__ == "__main__":
    corpus = Path(tempfile.gettempdir(), "sandboxx-fuzz", "protocol")
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / "seed").write_bytes(seed())
    options = [f"-artifact_prefix={corpus}-", "-timeout=10", *sys.argv[1:], str(corpus)]
    atheris.Setup([sys.argv[0], *options], try_stream)
    atheris.Fuzz()
