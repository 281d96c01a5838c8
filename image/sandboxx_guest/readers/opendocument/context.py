"""What all parts of one document's walk share."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.blocks import Block
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.opendocument import source
from sandboxx_guest.readers.opendocument.xml import HREF

_QUOTED = 40


@dataclass
class Context:
    document: Document
    out: Output
    has_dummy_results: bool = False
    objects: dict[str, str | list[Block]] = field(default_factory=dict)  # by folder
    _hidden: dict[str, str] = field(default_factory=dict)
    _labels: set[str] = field(default_factory=set)

    def hidden_text(self, place: str, text: str) -> None:
        if place not in self._hidden and (words := text.strip()):
            self._hidden[place] = " ".join(words[:_QUOTED].split())

    def warn_of_hidden_text(self) -> None:
        while self._hidden:
            place, start = self._hidden.popitem()
            quoted = f', which starts "{start}"' if self.document.format == "odt" else ""
            self.out.warn("hidden_text", f"{place} holds hidden text{quoted}")

    def note_label(self, citation: str) -> str:
        """No two notes may share a label, which ties each to its mark. Counts may start anew."""
        label, count = citation.strip(), len(self._labels)
        while not label.isalnum() or len(label) > 16 or label.lower() in self._labels:
            label = f"n{(count := count + 1)}"
        self._labels.add(label.lower())
        return label

    def part_of(self, element: Element) -> str | None:
        """The name of the part or folder that an element refers to; None for another file."""
        name = posixpath.normpath(element.get(HREF, "").lstrip("#"))
        is_outside = name.startswith((".", "/")) or ":" in name
        return None if is_outside or not source.package_of(self.document) else name

    def picture(self, image: Element) -> tuple[str | None, Iterator[bytes]] | None:
        """The name of a picture that the document holds, and its bytes, unread as yet."""
        if (name := self.part_of(image)) and name in self.document.package:
            return posixpath.basename(name), self.document.package.stream(name)
        place = image.findtext("{*}binary-data")
        return (None, source.flat_picture(self.document, place)) if place else None
