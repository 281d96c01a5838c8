"""Word 6 to 2003 files: their stories, in the order and with the ties that docx gives them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.word.doc import extras, properties, records
from sandboxx_guest.readers.word.doc.formatting import Formatting
from sandboxx_guest.readers.word.doc.records import Records, Streams, u16, u32
from sandboxx_guest.readers.word.doc.story import Story
from sandboxx_guest.readers.word.findings import BODY, Findings, NoteKind, aside, note
from sandboxx_guest.readers.word.lists import STYLES, Counter

# The places of each kind's marks and texts; and in the settings, those of its first number and
# of its number format ([MS-DOC] 2.7.2 and 2.7.4).
_NOTES: dict[NoteKind, tuple[int, int, int, int]] = {
    "footnote": (records.FOOTNOTE_MARKS, records.FOOTNOTES, 2, 492),
    "endnote": (records.ENDNOTE_MARKS, records.ENDNOTES, 52, 494),
}
_BOXES = {
    "box": (records.BOXES, records.SHAPES, "body"),
    "margin box": (records.MARGIN_BOXES, records.MARGIN_SHAPES, "margin"),
}
_BOX_SIZE, _BOX_SHAPE, _ANCHOR_SIZE, _SECTION_SIZE = 22, 14, 26, 12
# Six separators of notes come first, and then these for each section.
_SEPARATORS = 6
_MARGINS = ("header", "header", "footer", "footer", "header", "footer")
_HALF = re.compile("[\ud800-\udfff]")
_MAX_BOX_DEPTH = 16
_MAX_SECTION_PROPERTIES = 1024


class _File:
    def __init__(self, streams: Streams, findings: Findings) -> None:
        self.records = source = Records(streams)
        self.findings = findings
        self._out = out = findings.out
        self.text = source.characters()
        self.has_halves = not self.text.isascii() and bool(_HALF.search(self.text))
        self.formatting = Formatting(source, out)
        self.section_ends = set(source.listing(records.SECTIONS, _SECTION_SIZE)[0])
        self._counters: dict[str, Counter] = defaultdict(Counter)
        self._marks: dict[int, tuple[NoteKind, int]] = {}
        self._anchors: dict[int, int] = {}  # the id of the shape at each position
        self._boxes: dict[int, list[range]] = defaultdict(list)  # those not yet read
        self._box_depth = 0
        self._drawings = extras.Drawings({}, {})
        if source.is_cut_off():
            out.warn("damaged", "some of its text is missing")
        self._find_notes()
        self._find_boxes()

    def _find_notes(self) -> None:
        settings, notes = self.records.record(records.SETTINGS), self.findings.notes
        for kind, (marks, _, start, style) in _NOTES.items():
            positions = self.records.listing(marks, 2)[0][:-1]
            self._marks |= {position: (kind, at) for at, position in enumerate(positions)}
            if len(settings) >= start + 2:
                notes.starts[kind] = u16(settings, start) >> 2 or 1
            if len(settings) >= style + 2:
                notes.styles[kind] = STYLES.get(u16(settings, style), "decimal")

    def _find_boxes(self) -> None:
        source = self.records
        for story, (boxes, anchors, anchored_in) in _BOXES.items():
            if source.is_word_6:
                self._boxes[0].append(source.stories[story])
                continue
            shapes = [u32(entry, _BOX_SHAPE) for entry in source.listing(boxes, _BOX_SIZE)[1]]
            for at, positions in enumerate(self._split(story, boxes, _BOX_SIZE)):
                self._boxes[shapes[at] if at < len(shapes) else 0].append(positions)
            start = source.stories[anchored_in].start
            for position, entry in zip(*source.listing(anchors, _ANCHOR_SIZE), strict=False):
                self._anchors[start + position] = u32(entry, 0)
        if not source.is_word_6:
            with self._out.part("the WordArt"):
                self._drawings = extras.drawings(source)

    def _split(self, story: str, index: int, entry_size: int = 0) -> list[range]:
        """The parts of a story. Whatever its listing says, they cover all of it, and once."""
        whole = self.records.stories[story]
        limits = [whole.start]
        for limit in self.records.listing(index, entry_size)[0][1:]:
            limits.append(max(min(whole.start + limit, whole.stop), limits[-1]))
        return [range(start, end) for start, end in pairwise([*limits, whole.stop])]

    def _read(self, positions: range, place: str) -> list[Block]:
        if not positions:
            return []
        counter = Counter() if place in ("a header", "a footer") else self._counters[place]
        return list(Story(self, place, counter).blocks(positions))

    def note_label(self, position: int, typed: bool) -> str:
        """A mark is one special character, unless the author typed it."""
        if position not in self._marks or typed == (self.text[position] == "\x02"):
            return ""
        kind, _ = key = self._marks[position]
        return self.findings.notes.label(kind, key, numbered=not typed)

    def shape(self, position: int) -> list[Block]:
        if (shape := self._anchors.get(position)) is None or self._box_depth == _MAX_BOX_DEPTH:
            return []
        shapes = [shape, *self._drawings.members.pop(shape, ())]
        return [block for member in shapes for block in self._shape_text(member)]

    def _shape_text(self, shape: int) -> list[Block]:
        self._box_depth += 1
        blocks = [b for part in self._boxes.pop(shape, ()) for b in self._read(part, "a text box")]
        self._box_depth -= 1
        blocks += map(Paragraph, self._drawings.word_art.pop(shape, "").splitlines())
        return aside("text_box", blocks)

    def _margin_kinds(self) -> Iterator[str]:
        """Word 6 stores only the stories that are in use, and says which those are."""
        source = self.records
        sections = source.listing(records.SECTIONS, _SECTION_SIZE)[1]
        if not source.is_word_6:
            yield from ["separator"] * _SEPARATORS
            while True:
                yield from _MARGINS
        yield from ["separator"] * (sum(source.record(records.SETTINGS)[1:2]) & 63).bit_count()
        for section in sections:
            at = u32(section, 2) + 2
            size = min(
                int.from_bytes(source.stream[at - 2 : at], "little"), _MAX_SECTION_PROPERTIES
            )
            found = properties.parse(source.stream[at : at + size], is_word_6=True)
            used = properties.number(found, properties.MARGINS)
            yield from (kind for bit, kind in enumerate(_MARGINS) if used >> bit & 1)

    def _margins(self, kind: Literal["header", "footer"]) -> Iterator[Block]:
        kinds, parts = self._margin_kinds(), self._split("margin", records.MARGINS)
        for positions in parts:
            found = next(kinds, "header") if len(parts) > 1 else "header"
            if found == kind or (found == "separator" and kind == "footer"):
                yield from self.findings.margin(kind, self._read(positions, f"a {kind}"))

    def _notes(self) -> Iterator[Block]:
        for kind, (_, texts, _, _) in _NOTES.items():
            yield Paragraph("")
            for at, positions in enumerate(self._split(kind, texts)):
                label = self.findings.notes.labels.get((kind, at), "")
                yield from note(self._read(positions, f"the {kind}s"), label)
        yield Paragraph("")
        for positions in self._split("comment", records.COMMENTS):
            yield from aside("comment", self._read(positions, "the comments"))

    def blocks(self) -> Iterator[Block]:
        yield from self._margins("header")
        yield from Story(self, BODY, Counter()).blocks(self.records.stories["body"])
        footers = list(self._margins("footer"))
        for shape in [*self._boxes, *self._drawings.word_art]:  # those whose anchor is unknown
            yield from self._shape_text(shape)
        yield from footers
        yield from self._notes()


def _blocks(streams: Streams, findings: Findings) -> Iterator[Block]:
    yield from _File(streams, findings).blocks()


def read_streams(streams: Streams, out: Output, has_pictures: bool = False) -> None:
    findings = Findings(out)
    findings.has_pictures = has_pictures
    findings.write_page(_blocks(streams, findings))


def read(document: Document, out: Output) -> None:
    read_streams(Streams.of(document.ole), out, has_pictures=document.ole.exists("Data"))
