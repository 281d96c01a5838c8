"""Fuzz the RTF reader. A hang is a finding, and so is any error that does not count as damage."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sandboxx_guest"]):
    from sandboxx_guest.containers.document import Document
    from sandboxx_guest.readers.details import findings  # noqa: F401 (the reader imports it late)
    from sandboxx_guest.readers.word.rtf import reader, words

import word_readers


def seeds() -> Iterator[bytes]:
    from support import rtf_builder

    for path in sorted(word_readers.FILES.glob("word-*.rtf")):  # short inputs run many times faster
        data = path.read_bytes()
        yield from (rb"{\rtf1{{" + data[at : at + 1500] for at in range(0, len(data), 1500))
    yield from map(rtf_builder.rtf, rtf_builder.SAMPLES)


def try_file(data: bytes) -> None:
    word_readers.try_reader(lambda out: reader.read(Document(data), out))


if __name__ == "__main__":
    dictionary = Path(tempfile.gettempdir(), "sandboxx-fuzz", "rtf-words")
    dictionary.parent.mkdir(exist_ok=True)
    known = sorted(word.decode() for word in words.KNOWN if word.isalpha())
    dictionary.write_text("".join(f'"\\\\{word} "\n"{{\\\\{word} "\n' for word in known))
    word_readers.run("rtf", try_file, seeds(), f"-dict={dictionary}", "-max_len=2048")
