"""The text of OpenDocument elements: paragraphs, lists, tables, shapes, notes and objects."""

import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import EMBEDDED
from sandboxx_guest.readers.opendocument.styles import Counter, Numbering, Styles, start_value
from sandboxx_guest.readers.opendocument.xml import (
    DRAW,
    FORM,
    HEADING,
    JOINED_CELLS,
    LIST,
    OFFICE,
    PARAGRAPH,
    PRESENTATION,
    ROW,
    TABLE,
    TEXT,
    XML_ID,
    integer,
    open_body,
)
from sandboxx_guest.readers.word.text import checkbox
from sandboxx_guest.shared.errors import Refusal
from sandboxx_guest.shared.text import MAX_TABS

_MAX_REPEAT = 1 << 24  # the rows of LibreOffice's largest sheet
_MAX_COLUMNS = 1 << 14
_MAX_HELD = 1 << 24  # characters of one cell or one embedded object
_MAX_JOINED = 1 << 22  # a longer row is written cell by cell
_BATCH = 1 << 16

_COLUMNS_REPEATED = TABLE + "number-columns-repeated"
_CELLS = (TABLE + "table-cell", TABLE + "covered-table-cell", JOINED_CELLS)
_SPACES = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}
# Impress writes comments in a namespace of its own.
_COMMENTS = (OFFICE + "annotation", "{http://openoffice.org/2009/office}annotation")
_UNSEEN = {
    TEXT + "number",  # a cached list number
    TEXT + "script",
    TABLE + "tracked-changes",
    TABLE + "content-validations",
    TABLE + "dde-links",
    OFFICE + "event-listeners",
}
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_FIELD = "{urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0}"
_MATH = "{http://www.w3.org/1998/Math/MathML}"
# OpenOffice.org names a DTD in each formula. This form declares nothing, so it can be dropped.
_MATH_DOCTYPE = re.compile(rb'<!DOCTYPE math(?::math)? PUBLIC "[^"<>]*" "[^"<>]*">')


def _held(pieces: Iterable[str]) -> str:
    """Join text that is not yet written, and so is not bounded by the running budget."""
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        size += len(piece)
        if size > _MAX_HELD:
            raise Refusal("corrupt", f"a cell or object has more than {_MAX_HELD:,} characters")
    return "".join(kept)


def _repeat(text: str, count: int) -> Iterator[str]:
    batch = _BATCH // len(text) + 1
    for done in range(0, count, batch):
        yield text * min(batch, count - done)


def _flat(text: str) -> str:
    """In OpenDocument XML a raw tab or newline is a blank."""
    return text.replace("\n", " ").replace("\t", " ")


def _stored_value(cell: Element) -> str:
    """The value of a cell whose writer left out the text that is shown."""
    kind = cell.get(OFFICE + "value-type")
    if kind in ("string", "date", "time", "boolean"):
        value = _flat(cell.get(f"{OFFICE}{kind}-value", ""))
        return value.upper() if kind == "boolean" else value
    value = cell.get(OFFICE + "value", "") if kind else ""
    try:
        return f"{float(value) * 100:.15g}%" if kind == "percentage" else f"{float(value):.15g}"
    except ValueError:
        return _flat(value)


def _form_field(mark: Element) -> str:
    """A check box or a drop-down list that came from Word. It holds its state and no text."""
    pairs = [(item.get(_FIELD + "name"), item.get(_FIELD + "value", "")) for item in mark]
    if mark.get(_FIELD + "type", "").endswith("FORMCHECKBOX"):
        return checkbox(("Checkbox_Checked", "true") in pairs)
    entries = (value for name, value in pairs if name == "Dropdown_ListEntry")
    by_index = {str(index): entry for index, entry in enumerate(entries)}
    return _flat(by_index.get(dict(pairs).get("Dropdown_Selected", "0"), ""))


def _formula(math: Element) -> str:
    """A formula as it was typed or, failing that, its symbols."""
    typed = math.findtext(f".//{_MATH}annotation")
    return " ".join((typed or " ".join(math.itertext())).split()) + "\n"


class Walker:
    """Yields the text of one page's elements, in pieces. Notes and comments wait for `asides`."""

    def __init__(
        self, package: Package | None, styles: Styles, out: Output, embedded: bool = False
    ) -> None:
        self.fields: dict[str, str] = {}  # by tag, the fields whose cached text does not hold
        self.has_pictures = False
        self._package = package
        self._styles = styles
        self._out = out
        self._embedded = embedded
        self._numbering = Numbering(styles)
        self._asides: deque[Element] = deque()
        self._controls: dict[str | None, Element] = {}
        self._objects: dict[str, str] = {}
        self._deletions: set[str | None] = set()
        self._deleting: str | None = None

    def text(self, element: Element) -> Iterator[str]:
        tag = element.tag
        if tag == ROW:
            yield from self._row(element)
        elif tag == PARAGRAPH and not (len(element) or self._deleting):
            yield _flat(element.text or "") + "\n"
        elif tag == PARAGRAPH:
            yield from self._paragraph(element, "")
        elif tag == HEADING:
            yield from self._paragraph(element, self._numbering.heading(element))
        elif tag == LIST:
            yield from self._list(element, self._numbering.counter(element), None, 1)
        elif tag == TEXT + "numbered-paragraph":
            for paragraph in element.iterchildren(PARAGRAPH, HEADING):
                yield from self._paragraph(paragraph, self._numbering.numbered_paragraph(element))
        elif tag in (_SVG + "title", _SVG + "desc"):
            if element.text and not self._embedded:  # a chart keeps cell addresses in these
                yield element.text + "\n"
        elif tag == DRAW + "a":
            if name := element.get(OFFICE + "name"):
                yield name + "\n"
            yield from self.inside(element)
        elif tag == DRAW + "image":
            self.has_pictures = True
            yield from self.inside(element)
        elif tag == DRAW + "object":
            yield self._object(element)
        elif tag == DRAW + "object-ole":
            self._warn_embedded()
        elif tag == DRAW + "control":
            yield from self._control(element)
        elif tag == OFFICE + "forms":
            self._controls |= {e.get(XML_ID) or e.get(FORM + "id"): e for e in element.iter()}
        elif tag == TEXT + "tracked-changes":
            regions = element.iterfind(f"*[{TEXT}deletion]")
            self._deletions |= {e.get(TEXT + "id") or e.get(XML_ID) for e in regions}
        elif tag in (TEXT + "change-start", TEXT + "change-end"):
            self._change(element)
        elif tag == TABLE + "shapes":
            self._asides += element
        elif tag in _COMMENTS:
            self._asides.append(element)
        elif tag not in _UNSEEN and element.get(PRESENTATION + "placeholder") != "true":
            yield from self.inside(element)

    def inside(self, element: Element) -> Iterator[str]:
        for child in element:
            yield from self.text(child)

    def asides(self) -> Iterator[str]:
        """The notes, comments and floating shapes that were passed so far."""
        self._deleting = None
        while self._asides:
            aside = self._asides.popleft()
            if aside.tag not in _COMMENTS:
                yield from self.text(aside)
            elif aside.find(".//" + PARAGRAPH) is not None:
                if author := aside.findtext("{*}creator"):
                    yield _flat(author) + ": "
                yield from self.inside(aside)

    def _paragraph(self, element: Element, label: str) -> Iterator[str]:
        pieces: list[str] = []
        anchored: list[Element] = []
        self._inline(element, pieces, anchored)
        if label and pieces:
            yield label + " "
        yield from pieces
        if (pieces and anchored) or not (self._deleting or anchored):
            yield "\n"
        for shape in anchored:
            if shape.tag == TEXT + "ruby-text":
                yield from self._paragraph(shape, "")
            else:
                yield from self.text(shape)

    def _inline(self, element: Element, pieces: list[str], anchored: list[Element]) -> None:
        if element.text and not self._deleting:
            pieces.append(_flat(element.text))
        for child in element:
            tag = str(child.tag)
            if tag in (TEXT + "change-start", TEXT + "change-end"):
                self._change(child)
            elif tag in _UNSEEN:
                pass
            elif tag in _SPACES or tag in self.fields:
                if not self._deleting:
                    pieces.append(_SPACES.get(tag) or self._field(child))
            elif tag == _FIELD + "fieldmark":
                if not self._deleting:
                    pieces.append(_form_field(child))
            elif tag == TEXT + "note":
                if not self._deleting:
                    self._asides.append(child)
            elif tag.startswith(DRAW) or tag == TEXT + "ruby-text" or tag in _COMMENTS:
                if not self._deleting:
                    anchored.append(child)
            else:
                self._inline(child, pieces, anchored)
            if child.tail and not self._deleting:
                pieces.append(_flat(child.tail))

    def _field(self, field: Element) -> str:
        if field.get(TEXT + "fixed") == "true":
            return field.text or ""
        return self.fields[str(field.tag)]

    def _change(self, mark: Element) -> None:
        """Deleted text is mostly kept apart, but it may stand between two marks in the body."""
        change = mark.get(TEXT + "change-id")
        if change in self._deletions:
            self._deleting = change if mark.tag == TEXT + "change-start" else None

    def _list(
        self, element: Element, counter: Counter, style: str | None, depth: int
    ) -> Iterator[str]:
        style = element.get(TEXT + "style-name", style)
        for item in element:
            numbered = item.tag == TEXT + "list-item"
            for child in item:
                if child.tag == LIST:
                    numbered = False
                    yield from self._list(child, counter, style, depth + 1)
                elif child.tag in (PARAGRAPH, HEADING):
                    label = ""
                    if numbered:
                        name = item.get(TEXT + "style-override", style)
                        levels = self._styles.lists.get(name or self._styles.list_of(child), {})
                        label = counter.label(levels, depth, start_value(item))
                    numbered = False
                    yield from self._paragraph(child, label)
                else:
                    yield from self.text(child)

    def _row(self, row: Element) -> Iterator[str]:
        runs: list[tuple[str, int]] = []
        for cell in row.iterchildren(*_CELLS):
            if cell.tag == JOINED_CELLS:
                text = cell.text or ""
            elif not len(cell):
                text = _stored_value(cell)
            elif len(cell) == 1 and (only := cell[0]).tag == PARAGRAPH and not len(only):
                text = only.text or _stored_value(cell)
                if "\n" in text or "\t" in text:
                    text = _flat(text)
            else:
                text = self._cell(cell)
            if self._embedded and text == "NaN":  # a chart's missing value
                text = ""
            count = 1
            if cell.get(_COLUMNS_REPEATED):
                count = min(integer(cell, _COLUMNS_REPEATED, 1), _MAX_COLUMNS if text else MAX_TABS)
            runs.append((text + "\t", count or 1))
        times = min(integer(row, TABLE + "number-rows-repeated", 1), _MAX_REPEAT) or 1
        if sum([len(text) * count for text, count in runs]) < _MAX_JOINED:
            line = "".join([text * count for text, count in runs]).rstrip("\t ")
            if line:
                yield from _repeat(line + "\n", times)
        elif any(text.strip() for text, _ in runs):
            for _ in range(times):
                for text, count in runs:
                    yield from _repeat(text, count)
                yield "\n"

    def _cell(self, cell: Element) -> str:
        content = []
        for child in cell:
            if str(child.tag).startswith(DRAW):
                self._asides.append(child)
            else:
                content.append(child)
        text = _held(piece for child in content for piece in self.text(child))
        return _flat(text).strip(" ") or _stored_value(cell)

    def _control(self, shape: Element) -> Iterator[str]:
        """A form control's caption and what was entered or chosen in it."""
        control = self._controls.get(shape.get(DRAW + "control", ""))
        if control is None or control.tag == FORM + "password":
            return
        if control.tag in (FORM + "checkbox", FORM + "radio"):
            states = control.get(FORM + "current-state"), control.get(FORM + "current-selected")
            mark = checkbox(states[0] == "checked" or states[1] == "true")
            yield f"{mark} {control.get(FORM + 'label', '')}\n"
            return
        chosen = control.iterfind(f"{FORM}option[@{FORM}current-selected='true']")
        for holder in (control, *chosen):
            for attribute in ("label", "current-value"):
                if value := holder.get(FORM + attribute):
                    yield value + "\n"
        if control.get(FORM + "current-value") is None:
            yield from self.inside(control)

    def _warn_embedded(self) -> None:
        self._out.warn("embedded_files", EMBEDDED)

    def _object(self, element: Element) -> str:
        """A chart, a formula or another OpenDocument file that is shown in this one."""
        address = element.get("{http://www.w3.org/1999/xlink}href", "")
        folder = posixpath.normpath(address.lstrip("#"))
        if self._embedded:
            self._warn_embedded()
        elif len(element.findall("{*}document") + element.findall(_MATH + "math")):
            with self._out.part("an embedded object"):
                return self._inline_object(element)
        elif self._package is None or folder.startswith(".") or ":" in folder:
            pass  # a link to another file
        elif f"{folder}/content.xml" not in self._package and folder in self._package:
            self._warn_embedded()
        else:
            if folder not in self._objects:
                self._objects[folder] = ""
                with self._out.part("an embedded object"):
                    content = self._package.read(f"{folder}/content.xml")
                    self._objects[folder] = self._packaged_object(content)
            return self._objects[folder]
        return ""

    def _inline_object(self, element: Element) -> str:
        if (math := element.find(_MATH + "math")) is not None:
            return _formula(math)
        root = element.findall("{*}document")[0]
        return self._document(root, root.iterchildren(OFFICE + "body"))

    def _packaged_object(self, content: bytes) -> str:
        if b"opendocument:xmlns:office" not in content:
            return _formula(markup.parse(_MATH_DOCTYPE.sub(b"", content, count=1)))
        root, blocks = open_body(content, [ROW])
        return self._document(root, (block for _, block in blocks))

    def _document(self, root: Element, blocks: Iterable[Element]) -> str:
        walker = Walker(self._package, Styles(root), self._out, embedded=True)
        body = _held(piece for block in blocks for piece in walker.text(block))
        return body + _held(walker.asides())
