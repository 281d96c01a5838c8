"""The records of a ppt file ([MS-PPT]), and where its slides are."""

import struct
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from sandboxx_guest.shared.errors import Refusal

_HEADER = struct.Struct("<HHI")

_DOCUMENT, _DOCUMENT_ATOM = 0x03E8, 0x03E9
_SLIDE, _SLIDE_ATOM = 0x03EE, 0x03EF
_SLIDE_PERSIST = 0x03F3
_OBJECT_LIST = 0x0409
TEXT_HEADER = 0x0F9F
_STRING = 0x0FBA
_MARGINS = 0x0FD9
_MARGINS_ATOM = 0x0FDA
_SLIDE_LIST = 0x0FF0
_USER_EDIT = 0x0FF5
_SHOW_SETTINGS = 0x03F9
_HYPERLINK, _HYPERLINK_ATOM = 0x0FD7, 0x0FD3
_COMMENT = 0x2EE0
_FONT_PATH = (0x03F2, 0x07D5, 0x0FB7)  # the text settings, their fonts, a font
TAG_DATA = (0x1388, 0x138A, 0x138B)  # the path to what later versions of PowerPoint added
_INFO_LIST, _NUMBERINGS, _NUMBERING_HEADER, NUMBERING = 0x07D0, 0x0FAE, 0x0FAF, 0x0FAC

# The instances of a slide list, and of a record of headers and footers.
_SLIDES, _MASTERS, _NOTES = 0, 1, 2
SLIDE_MARGINS, NOTES_MARGINS = 3, 4


class Record(NamedTuple):
    kind: int
    instance: int
    body: memoryview

    def children(self) -> Iterator["Record"]:
        offset = 0
        while offset + _HEADER.size <= len(self.body):
            child = _record_at(self.body, offset)
            yield child
            offset += _HEADER.size + len(child.body)

    def all(self, kind: int, *below: int) -> Iterator["Record"]:
        """The records at the end of a path of kinds."""
        for child in self.children():
            if child.kind == kind:
                yield from child.all(*below) if below else (child,)

    def first(self, *path: int) -> "Record":
        return next(self.all(*path), NOTHING)

    def number(self, offset: int, size: int = 4) -> int:
        return int.from_bytes(self.body[offset : offset + size], "little")

    def strings(self) -> dict[int, str]:
        return {s.instance: str(s.body, "utf-16-le", "replace") for s in self.all(_STRING)}


NOTHING = Record(0, 0, memoryview(b""))

# The texts that a slide keeps in the list of slides, each as its header and the records after it.
Texts = list[list[Record]]


def _record_at(data: memoryview, offset: int) -> Record:
    if offset + _HEADER.size > len(data):
        raise Refusal("corrupt", "it is cut off")
    options, kind, size = _HEADER.unpack_from(data, offset)
    start = offset + _HEADER.size
    return Record(kind, options >> 4, data[start : start + size])


class Margins(NamedTuple):
    """The fixed date, header and footer that are switched on."""

    date: str
    header: str
    footer: str


def _margins(record: Record) -> Margins:
    flags, strings = record.first(_MARGINS_ATOM).number(2, 2), record.strings()
    switches = (0x05, 0x10, 0x20)
    return Margins(
        *(strings.get(i, "") if flags & on == on else "" for i, on in enumerate(switches))
    )


def comments(slide: Record) -> Iterator[str]:
    for comment in slide.all(*TAG_DATA, _COMMENT):
        strings = comment.strings()
        if strings.get(1):
            yield ": ".join(filter(None, (strings.get(0), "\n".join(strings[1].splitlines()))))


def is_hidden(slide: Record) -> bool:
    return bool(slide.first(_SHOW_SETTINGS).number(10, 2) & 4)


def shows_master(slide: Record) -> bool:
    return bool(slide.first(_SLIDE_ATOM).number(20, 1) & 1)


class Presentation:
    """The latest version of each slide, master and notes page. A file may hold older ones too."""

    def __init__(self, stream: bytes, current_user: bytes) -> None:
        self._data = memoryview(stream)
        self._offsets: dict[int, int] = {}
        latest = offset = int.from_bytes(current_user[16:20], "little")
        seen = set()
        directories: dict[int, None] = {}  # the latest first
        while offset not in seen:
            seen.add(offset)
            edit = _record_at(self._data, offset)
            if edit.kind != _USER_EDIT:
                raise Refusal("corrupt", "its chain of edits is broken")
            directories.setdefault(edit.number(12))
            offset = edit.number(8) or latest
        records = [_record_at(self._data, offset) for offset in directories]
        if sum(len(record.body) for record in records) > len(stream):
            raise Refusal("corrupt", "its directories overlap")
        for record in records:
            self._add_directory(record)
        self._document = self._persisted(_record_at(self._data, latest).number(16))
        if self._document.kind != _DOCUMENT:
            raise Refusal("corrupt", "its list of slides is missing")
        self.slides = [entry.number(0) for entry in self._listed(_SLIDES)]
        self._masters = {entry.number(12): entry.number(0) for entry in self._listed(_MASTERS)}
        self._notes = {entry.number(12): entry.number(0) for entry in self._listed(_NOTES)}
        self._margins = {r.instance: r for r in self._document.all(_MARGINS)}
        self._atom = self._document.first(_DOCUMENT_ATOM)
        self.size = self._atom.number(0), self._atom.number(4)  # of a slide

    def _add_directory(self, directory: Record) -> None:
        at = 0
        while at < len(directory.body):
            count, first = divmod(directory.number(at), 1 << 20)
            for index in range(min(count, (len(directory.body) - at - 4) // 4)):
                self._offsets.setdefault(first + index, directory.number(at + 4 + 4 * index))
            at += 4 + 4 * count

    def _persisted(self, id_: int) -> Record:
        if id_ not in self._offsets:
            raise Refusal("corrupt", "one of its records is missing")
        return _record_at(self._data, self._offsets[id_])

    def _optional(self, id_: int | None) -> Record:
        return self._persisted(id_) if id_ else NOTHING

    def _listed(self, instance: int) -> Iterator[Record]:
        for listing in self._document.all(_SLIDE_LIST):
            if listing.instance == instance:
                yield from listing.all(_SLIDE_PERSIST)

    @cached_property
    def fonts(self) -> list[str]:
        """Their names, in lower case."""
        names = (str(f.body[:64], "utf-16-le", "replace") for f in self._document.all(*_FONT_PATH))
        return [name.partition("\0")[0].lower() for name in names]

    @cached_property
    def targets(self) -> dict[int, str]:
        """Of its hyperlinks, by id. One that leads to another slide has none."""
        found = {}
        for link in self._document.all(_OBJECT_LIST, _HYPERLINK):
            target, fragment = (link.strings().get(place, "") for place in (1, 3))
            if target and not target.startswith("#"):
                whole = f"{target}#{fragment}" if fragment and "#" not in target else target
                found[link.first(_HYPERLINK_ATOM).number(0)] = whole
        return found

    @cached_property
    def texts(self) -> list[Texts]:
        """One for each slide ([MS-PPT] 2.4.14.3)."""
        found: list[Texts] = []
        for listing in self._document.all(_SLIDE_LIST):
            for record in listing.children() if listing.instance == _SLIDES else ():
                if record.kind == _SLIDE_PERSIST:
                    found.append([])
                elif found and record.kind == TEXT_HEADER:
                    found[-1].append([record])
                elif found and found[-1]:
                    found[-1][-1].append(record)
        by_id = dict(zip((entry.number(12) for entry in self._listed(_SLIDES)), found, strict=True))
        for numberings in self._document.all(_INFO_LIST, *TAG_DATA, _NUMBERINGS):
            for header, numbering in pairwise(numberings.children()):
                texts = by_id.get(header.number(0), [])
                if header.kind == _NUMBERING_HEADER and header.instance < len(texts):
                    texts[header.instance].append(numbering)
        return found

    def slide(self, number: int) -> Record:
        if (slide := self._persisted(self.slides[number - 1])).kind != _SLIDE:
            raise Refusal("corrupt", "one of its slides is missing")
        return slide

    def master(self, slide: Record) -> Record:
        return self._optional(self._masters.get(slide.first(_SLIDE_ATOM).number(12)))

    def notes(self, slide: Record) -> Record:
        return self._optional(self._notes.get(slide.first(_SLIDE_ATOM).number(16)))

    def notes_master(self) -> Record:
        return self._optional(self._atom.number(24))

    def handout_master(self) -> Record:
        return self._optional(self._atom.number(28))

    def margins(self, page: Record, instance: int) -> Margins:
        """A page's own header and footer, or else those of all pages of its kind."""
        return _margins(next(page.all(_MARGINS), self._margins.get(instance, NOTHING)))
