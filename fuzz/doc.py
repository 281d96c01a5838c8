"""Fuzz the doc reader. A hang is a finding, and so is any error that does not count as damage.

An input is the reader's three streams with a mark between them, or else a whole compound file.
"""

from collections.abc import Iterator

import atheris

with atheris.instrument_imports(include=["sandboxx_guest"]):
    from sandboxx_guest.containers.document import Document
    from sandboxx_guest.identify.detect import OLE_MAGIC
    from sandboxx_guest.readers.word.doc import reader
    from sandboxx_guest.readers.word.doc.records import Streams

import word_readers

MARK = b"-next stream-"


def seeds() -> Iterator[bytes]:
    from support import doc_builder

    files = [path.read_bytes() for path in sorted(word_readers.FILES.glob("word-*.doc"))]
    for file in (*files, *doc_builder.samples()):
        streams = Streams.of(Document(file).ole)
        yield MARK.join((streams.main, streams.table.rstrip(b"\0") + bytes(64), streams.data()))
    yield files[0]


def try_streams(data: bytes) -> None:
    if data.startswith(OLE_MAGIC):
        word_readers.try_reader(lambda out: reader.read(Document(data), out))
    else:
        main, table, rest, *_ = *data.split(MARK, 2), b"", b""
        streams = Streams(main, table, lambda: rest)
        word_readers.try_reader(lambda out: reader.read_streams(streams, out))


if __name__ == "__main__":
    word_readers.run("doc", try_streams, seeds())
