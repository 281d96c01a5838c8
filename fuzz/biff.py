"""Fuzz the xls and xlsb readers. A hang is a finding, and so is any error that is not damage.

An input is an xls file's workbook stream, or else the parts of an xlsb with a mark before each.
"""

from collections.abc import Iterator

import atheris

with atheris.instrument_imports(include=["sandboxx_guest.readers", "sandboxx_guest.output"]):
    from sandboxx_guest.readers.sheets import xls, xlsb

import word_readers

from sandboxx_guest.containers.document import Document

MARK = b"-next part-"
PARTS = ("workbook.bin", "s1.bin", "styles.bin", "sharedStrings.bin", "c.bin")


def seeds() -> Iterator[bytes]:
    from support import workbooks

    yield (
        Document((word_readers.FILES / "report.xls").read_bytes()).ole.openstream("Workbook").read()
    )
    yield from workbooks.xls_samples()
    package = Document(workbooks.xlsb_sample()).package
    yield b"".join(MARK + package.read(f"xl/{part}") for part in PARTS)


def try_workbook(data: bytes) -> None:
    from support import workbooks

    if data.startswith(MARK):
        parts = dict(zip((f"xl/{part}" for part in PARTS), data.split(MARK)[1:], strict=False))
        links = {"xl/_rels/s1.bin.rels": workbooks.links(("comments", "c.bin"))}
        document = Document(workbooks.xlsb(b"", parts | links))
        word_readers.try_reader(lambda out: xlsb.read(document, out))
    elif not data.startswith(b"\xd0\xcf"):
        word_readers.try_reader(lambda out: xls.read(Document(data), out))


if __name__ == "__main__":
    word_readers.run("biff", try_workbook, seeds())
