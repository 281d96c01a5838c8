"""The blocks of one story of WordprocessingML: the body, a header, the footnotes and so on.

Wrappers that are not named here (content controls, insertions, smart tags) are looked through.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.readers.common import drawingml
from sandboxx_guest.readers.common.omml import equation_text
from sandboxx_guest.readers.common.symbols import symbol
from sandboxx_guest.readers.word import fields, roles
from sandboxx_guest.readers.word.docx.elements import (
    BLOCKS,
    NAMES,
    NO_TEXT,
    attribute,
    find,
    has_flag,
    integer,
    is_on,
    settings,
)
from sandboxx_guest.readers.word.docx.lists import Lists
from sandboxx_guest.readers.word.docx.styles import Styles, outline_level
from sandboxx_guest.readers.word.findings import BODY, Findings, NoteKind, aside
from sandboxx_guest.readers.word.flow import HIDDEN, Flow
from sandboxx_guest.readers.word.lists import Counter
from sandboxx_guest.readers.word.tables import MAX_COLUMNS, Layout, Merge, StoredCell, TableBuilder

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_GRAPHICS = ("drawing", "pict", "object")
_IN_GRAPHICS = ("txbxContent", "textpath", "txBody", "chart", "relIds", "blip", "imagedata")
_NOTES: dict[str, NoteKind] = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_MERGES: dict[str, Merge] = {"vMerge": "above", "hMerge": "left"}
_UNMERGED: Merge = ""
_GONE = {"del", "moveFrom"}
_FIRST_ROW = 0x20


class Source(Protocol):
    """What a story's elements refer to: parts of a package, or other places of one XML file."""

    styles: Styles
    lists: Lists

    def link_target(self, link: Element) -> str: ...

    def bound_value(self, control: Element) -> str: ...

    def form_value(self, begin: Element) -> str: ...

    def note_label(self, kind: NoteKind, reference: Element) -> str: ...

    def note_picture(self, picture: Element) -> None: ...

    def referred_blocks(self, reference: Element) -> Iterable[Block]:
        """Those of a chart, a diagram or an inserted document."""


def _is_hidden(graphic: Element) -> bool:
    own = graphic.find("*/{*}docPr")
    return own is not None and own.get("hidden") in ("1", "true")


def _control_around(paragraph: Element) -> Element | None:
    """The content control that holds a paragraph, or its cell."""
    holder = paragraph.getparent()
    if holder is not None and NAMES[holder.tag] == "tc":
        holder = holder.getparent()
    return holder.getparent() if holder is not None and NAMES[holder.tag] == "sdtContent" else None


def _table_of(row: Element) -> Element | None:
    holder = row.getparent()
    while holder is not None and NAMES[holder.tag] != "tbl":
        holder = holder.getparent()
    return holder


def _styles_first_row(table: Element | None) -> bool | None:
    look = None if table is None else settings(table, "tblPr").get("tblLook")
    if look is not None and attribute(look, "firstRow"):
        return has_flag(look, "firstRow")
    try:
        return bool(int(attribute(look), 16) & _FIRST_ROW)
    except ValueError:
        return None


class Story:
    def __init__(self, source: Source, findings: Findings, place: str) -> None:
        self._source = source
        self._findings = findings
        self._flow = Flow(findings, place)
        self._filled: Element | None = None
        self._counter = Counter()
        self._box_counter = Counter()
        self._form_values: list[str] = []  # of each open field

    def within(self, element: Element) -> list[Block]:
        return list(self.blocks(find(element, BLOCKS)))

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        yield from self._blocks(elements)
        yield from self._flow.finish()

    def _blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        flow, table, builder, header = self._flow, None, None, None
        holder = control = None
        try:
            for element in elements:
                name = NAMES[element.tag]
                if builder and (name != "tr" or _table_of(element) is not table):
                    yield from builder.finish()
                    builder = None
                if name == "p":
                    if (parent := element.getparent()) is not holder:
                        holder, control = parent, _control_around(element)
                    yield from self._paragraph(element, control)
                    continue
                if flow.pieces or flow.anchored:
                    yield from flow.end_paragraph()
                if name != "tr":
                    yield from self._source.referred_blocks(element)
                    continue
                if builder is None:
                    table, builder = _table_of(element), TableBuilder()
                    header = _styles_first_row(table)
                yield from self._row(element, builder, header)
        except Exception:  # the rows so far are sound
            yield from builder.finish() if builder else ()
            raise
        if builder:
            yield from builder.finish()
        if flow.pieces or flow.anchored:
            yield from flow.end_paragraph()

    def _paragraph(self, paragraph: Element, control: Element | None) -> list[Block]:
        """Nothing, if the paragraph's end is deleted and it runs on."""
        if control is not None and control is self._filled:
            return []
        key, own_list, own_level, ends = "", None, None, True
        content = paragraph[:]
        if content and NAMES[content[0].tag] == "pPr":
            for setting in content.pop(0)[:]:
                match NAMES[setting.tag]:
                    case "pStyle":
                        key = attribute(setting)
                    case "numPr":
                        own_list = setting
                    case "outlineLvl":
                        own_level = outline_level(setting)
                    case "rPr":
                        ends = _GONE.isdisjoint([NAMES[mark.tag] for mark in setting[:]])
        style = self._source.styles[key]
        look = style.look
        if control is None or not self._fill(control, look):
            self._inline(content, look)
        if not ends:
            return []
        item = None
        if style.list_number or own_list is not None:
            item = self._counter.count(*self._source.lists.find(style, own_list))
        role = style.role if own_level is None else roles.outlined(style.role, own_level)
        return self._flow.end_paragraph(role, item)

    def _fill(self, control: Element, look: int) -> bool:
        """Put a bound control's value in the place of all of its content, if it has one."""
        if control is not self._filled and (value := self._source.bound_value(control)):
            if (first := control.find(".//{*}r/{*}rPr")) is not None:
                look, _ = self._source.styles.of_run(first, look)
            self._flow.write(value, look)
            self._filled = control
        return control is self._filled

    def _row(self, row: Element, builder: TableBuilder, header: bool | None) -> list[Block]:
        own = settings(row, "trPr")
        if "del" in own:
            return []
        cells = [StoredCell([])] * min(integer(own.get("gridBefore"), 0), MAX_COLUMNS)
        for cell in find(row, ("tc",)):
            if stored := self._cell(cell, row):
                cells.append(stored)
        return builder.add_row(cells, Layout(is_on(own.get("tblHeader")) or header))

    def _cell(self, cell: Element, row: Element) -> StoredCell | None:
        content, columns, merge = cell[:], 1, _UNMERGED
        if content and NAMES[content[0].tag] == "tcPr":
            for setting in content.pop(0)[:]:
                if (name := NAMES[setting.tag]) == "gridSpan":
                    columns = max(min(integer(setting, 1), MAX_COLUMNS), 1)
                elif name in _MERGES and attribute(setting) != "restart":
                    merge = _MERGES[name]
                elif name == "cellDel":
                    return None
        # Nearly every cell is one paragraph, which needs no search.
        if len(content) == 1 and NAMES[content[0].tag] == "p" and cell.getparent() is row:
            blocks = self._paragraph(content[0], None) or self._flow.end_paragraph()
        else:
            blocks = list(self._blocks(find(cell, BLOCKS)))
        return StoredCell(blocks, columns, merge)

    def _inline(self, elements: Iterable[Element], look: int) -> None:
        font = None
        for child in elements:
            name = NAMES[child.tag]
            if name == "t":
                text = child.text or ""
                self._flow.write(text.translate(font) if font else text, look)
            elif name == "r":
                self._inline(child[:], look)  # a slice is made faster than an iterator
            elif name == "rPr":
                look, font = self._source.styles.of_run(child, look)
            elif name not in NO_TEXT:
                self._special(name, child, look)

    def _special(self, name: str, element: Element, look: int) -> None:
        flow = self._flow
        if name in _CHARACTERS:
            flow.write(_CHARACTERS[name], look)
        elif name == "fldChar":
            self._field_mark(element, look)
        elif name == "instrText":
            flow.write_code(element.text or "", look)
        elif name == "fldSimple":
            flow.begin_field()
            flow.set_code(attribute(element, "instr"))
            self._inline(element, look)
            flow.end_field(look=look)
        elif name == "hyperlink":
            around, flow.target = flow.target, self._source.link_target(element) or flow.target
            self._inline(element, look)
            flow.target = around
        elif name in _NOTES:
            flow.write_note_mark(self._source.note_label(_NOTES[name], element))
        elif name == "sym":
            with self._findings.out.part("a symbol"):
                code = int(attribute(element, "char") or "20", 16)
                flow.write(symbol(attribute(element, "font"), code), look)
        elif name == "ruby":
            self._ruby(element, look)
        elif name in ("oMath", "oMathPara"):
            is_hidden = any(map(is_on, element.iter("{*}vanish")))
            flow.write_equation(equation_text(element), look | HIDDEN * is_hidden)
        elif name in _GRAPHICS:
            flow.anchor(list(self._graphic(element)), look | HIDDEN * _is_hidden(element))
        elif name in BLOCKS:  # not allowed here, but some programs write it and Word shows it
            flow.anchored += self._apart([element], flow.place, self._counter)
        elif name == "AlternateContent":
            for branch in element:
                before = len(flow.pieces), len(flow.anchored)
                self._inline(branch, look)
                if before != (len(flow.pieces), len(flow.anchored)):
                    break
        elif name == "subDoc":
            self._findings.out.warn(
                "embedded_files", "it refers to subdocuments, which were not read"
            )
        elif name != "sdt" or not self._fill(element, look):
            self._inline(element, look)

    def _ruby(self, ruby: Element, look: int) -> None:
        flow = self._flow
        for base in ruby.iterchildren("{*}rubyBase"):
            self._inline(base, look)
        start = len(flow.pieces)
        for reading in ruby.iterchildren("{*}rt"):
            self._inline(reading, look)
        flow.write(fields.ruby("", flow.take_back(start)), look)

    def _field_mark(self, mark: Element, look: int) -> None:
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._flow.begin_field()
            self._form_values.append(self._source.form_value(mark) if len(mark) else "")
        elif kind != "end":
            self._flow.begin_result()
        elif self._form_values:
            self._flow.end_field(self._form_values.pop(), look)

    def _apart(self, elements: Iterable[Element], place: str, counter: Counter) -> list[Block]:
        """Blocks that lie within the open paragraph, and share no field with it."""
        story = Story(self._source, self._findings, place)
        story._counter, story._box_counter = counter, self._box_counter
        return list(story.blocks(elements))

    def _graphic(self, graphic: Element) -> Iterator[Block]:
        for found in find(graphic, _IN_GRAPHICS):
            match NAMES[found.tag]:
                case "txbxContent":
                    blocks = self._apart(find(found, BLOCKS), "a text box", self._box_counter)
                    yield from aside("text_box", blocks)
                case "textpath":  # WordArt
                    lines = found.get("string", "").splitlines()
                    yield from aside("text_box", [Paragraph(line) for line in lines])
                case "txBody":
                    yield from aside("text_box", list(drawingml.text_blocks(found)))
                case "blip" | "imagedata":
                    self._findings.has_pictures = True
                    if self._flow.place == BODY and NAMES[graphic.tag] != "object":
                        self._source.note_picture(found)
                case _:
                    yield from self._source.referred_blocks(found)
