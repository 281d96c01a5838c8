"""Fuzz the ppt reader. A hang is a finding, and so is any error that does not count as damage.

An input is the stream of the current user, cut to the part that is read, and then the document's.
"""

from collections.abc import Iterator

import atheris

with atheris.instrument_imports(include=["sandboxx_guest.readers", "sandboxx_guest.output"]):
    from sandboxx_guest.readers.slides import ppt
    from sandboxx_guest.readers.slides.ppt_records import Presentation

import word_readers

from sandboxx_guest.containers.document import Document

USER_SIZE = 20


def seeds() -> Iterator[bytes]:
    from support import decks

    for file in ((word_readers.FILES / "harvest.ppt").read_bytes(), *decks.ppt_samples()):
        ole = Document(file).ole
        user = ole.openstream("Current User").read(USER_SIZE)
        yield user + ole.openstream("PowerPoint Document").read()


def try_streams(data: bytes) -> None:
    user, stream = data[:USER_SIZE], data[USER_SIZE:]
    word_readers.try_reader(lambda out: ppt.write(Presentation(stream, user), out))


if __name__ == "__main__":
    word_readers.run("ppt", try_streams, seeds())
