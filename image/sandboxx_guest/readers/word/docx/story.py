"""The lines of one part of a docx: the body, a header, the footnotes and so on.

Elements are matched by local name, so strict and transitional files read alike. Wrappers that
are not named here (content controls, insertions, links, smart tags) are looked through.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package, Relationship
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common import drawingml
from sandboxx_guest.readers.common.omml import equation_text
from sandboxx_guest.readers.word import text as word_text
from sandboxx_guest.readers.word.docx.bindings import Bindings
from sandboxx_guest.readers.word.docx.lists import Lists, attribute, integer, is_on
from sandboxx_guest.readers.word.lists import Counter

_MAX_COLUMNS = 63  # Word's own limit
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_NO_TEXT = {"del", "moveFrom", "pPr", "sdtPr", "sdtEndPr", "tblPr", "trPr", "tcPr", "sectPr"}
_BLOCKS = ("p", "tr", "altChunk")
_GRAPHICS = ("drawing", "pict", "object")


class _LocalNames(dict[object, str]):
    """Looking a tag up is several times faster than splitting it."""

    def __missing__(self, tag: object) -> str:
        return self.setdefault(tag, str(tag).rpartition("}")[2])


_NAMES = _LocalNames()


@dataclass
class _Line:
    """A paragraph's text so far, and the lines of the boxes and charts that are anchored in it."""

    pieces: list[str] = field(default_factory=list)
    anchored: list[str] = field(default_factory=list)


@dataclass
class _Field:
    begin: Element
    line: _Line
    start: int  # of the field's code, and then of its result, in the line's pieces
    code: list[str] = field(default_factory=list)
    has_result: bool = False


def _form_value(begin: Element) -> str:
    """A check box or a drop-down list keeps its value in its definition and has no result."""
    if (box := begin.find("{*}ffData/{*}checkBox")) is not None:
        state = box.find("{*}checked")
        return word_text.checkbox(is_on(box.find("{*}default") if state is None else state))
    if (choice := begin.find("{*}ffData/{*}ddList")) is not None:
        entries = dict(enumerate(choice.iterchildren("{*}listEntry")))
        default = integer(choice.find("{*}default"), 0)
        return attribute(entries.get(integer(choice.find("{*}result"), default)))
    return ""


def _find(element: Element, names: tuple[str, ...]) -> Iterator[Element]:
    """The outermost elements of these names that have not been deleted."""
    for child in element:
        name = _NAMES[child.tag]
        if name in names:
            yield child
        elif name == "AlternateContent":
            yield from next(filter(None, (list(_find(branch, names)) for branch in child)), ())
        elif name not in _NO_TEXT:
            yield from _find(child, names)


def _is_outermost(element: Element) -> bool:
    """Whether a block is part of no other block, and is neither deleted nor a second copy."""
    for ancestor in element.iterancestors():
        name = _NAMES[ancestor.tag]
        if name in _BLOCKS or name in _NO_TEXT:
            return False
        if name in ("Choice", "Fallback") and ancestor.getprevious() is not None:
            return False
    return True


def _control_around(paragraph: Element) -> Element | None:
    """The content control that holds a paragraph, or its cell."""
    holder = paragraph.getparent()
    if holder is not None and _NAMES[holder.tag] == "tc":
        holder = holder.getparent()
    return holder.getparent() if holder is not None and _NAMES[holder.tag] == "sdtContent" else None


class Story:
    def __init__(
        self,
        package: Package,
        part: str,
        lists: Lists,
        bindings: Bindings,
        out: Output,
        chunk_lines: Callable[[str], Iterable[str]],
    ) -> None:
        self._package = package
        self._part = part
        self._lists = lists
        self._bindings = bindings
        self._filled: Element | None = None
        self._out = out
        self._chunk_lines = chunk_lines
        self._counter = Counter()
        self._box_counter = Counter()
        self._fields: list[_Field] = []
        self._read: set[str] = set()

    @cached_property
    def _links(self) -> dict[str, Relationship]:
        return self._package.relationships(self._part)

    def lines(self) -> Iterator[str]:
        """Stream the part, holding one paragraph or table row at a time."""
        return self._blocks(self._stream())

    def blocks(self, element: Element) -> Iterator[str]:
        return self._blocks(_find(element, _BLOCKS))

    def _stream(self) -> Iterator[Element]:
        holder, outermost = None, False
        for element in markup.stream(self._package.read(self._part), ["{*}" + n for n in _BLOCKS]):
            parent = element.getparent()
            if parent is not holder:
                holder, outermost = parent, _is_outermost(element)
            if outermost and parent is not None:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del parent[0]

    def _blocks(self, elements: Iterable[Element]) -> Iterator[str]:
        line = _Line()
        for element in elements:
            name = _NAMES[element.tag]
            label = self._paragraph(element, line) if name == "p" else ""
            if label is None:
                continue
            if name == "p" or line.pieces or line.anchored:
                yield label + "".join(line.pieces)
                yield from line.anchored
                line = _Line()
            if name == "tr":
                yield from self._row(element)
            elif name == "altChunk":
                with self._out.part("an inserted document"):
                    for link in self._unread_links(element):
                        yield from self._chunk_lines(link.target)
        if line.pieces or line.anchored:
            yield "".join(line.pieces)
            yield from line.anchored

    def _paragraph(self, paragraph: Element, line: _Line) -> str | None:
        """Return the list number, or None if the paragraph's end is gone and it runs on."""
        control = _control_around(paragraph)
        if control is not None and control is self._filled:
            return None
        style, own, ends = "", None, True
        for properties in paragraph[:1]:
            for setting in properties if _NAMES[properties.tag] == "pPr" else ():
                match _NAMES[setting.tag]:
                    case "pStyle":
                        style = attribute(setting)
                    case "numPr":
                        own = setting
                    case "rPr":
                        ends = not any(_NAMES[mark.tag] in ("del", "moveFrom") for mark in setting)
        label = "" if ends else None
        if ends and (style or own is not None):
            label = self._counter.label(*self._lists.find(style, own))
        if control is None or not self._fill(control, line):
            self._inline(paragraph, line)
        return label

    def _fill(self, control: Element, line: _Line) -> bool:
        """Put a bound control's value in the place of all of its content, if it has one."""
        if control is not self._filled:
            with self._out.part("the data of a content control"):
                if value := self._bindings.value(control):
                    line.pieces.append(value)
                    self._filled = control
        return control is self._filled

    def _row(self, row: Element) -> Iterator[str]:
        if row.find("{*}trPr/{*}del") is not None:
            return
        cells = [""] * min(integer(row.find("{*}trPr/{*}gridBefore"), 0), _MAX_COLUMNS)
        for cell in _find(row, ("tc",)):
            settings = {_NAMES[s.tag]: s for found in cell.iterchildren("{*}tcPr") for s in found}
            if "cellDel" not in settings:
                cells.append(word_text.cell_text(self.blocks(cell)))
                cells += [""] * (min(integer(settings.get("gridSpan"), 1), _MAX_COLUMNS) - 1)
        yield "\t".join(cells)

    def _inline(self, element: Element, line: _Line) -> None:
        font = None
        for child in element:
            name = _NAMES[child.tag]
            if name == "t":
                text = child.text or ""
                line.pieces.append(text.translate(font) if font else text)
            elif name == "r":
                self._inline(child, line)
            elif name == "rPr":
                for fonts in child.iterchildren("{*}rFonts"):
                    font = word_text.SYMBOL_FONTS.get(attribute(fonts, "ascii").lower())
            elif name not in _NO_TEXT:
                self._special(name, child, line)

    def _special(self, name: str, element: Element, line: _Line) -> None:
        if name in _CHARACTERS:
            line.pieces.append(_CHARACTERS[name])
        elif name == "fldChar":
            self._field(element, line)
        elif name == "instrText":
            if self._fields and self._fields[0].has_result and self._fields[-1].has_result:
                line.pieces.append(element.text or "")  # in a result it is text (17.16.23)
            elif self._fields:
                self._fields[-1].code.append(element.text or "")
        elif name == "fldSimple":
            text = self._text(element, line)
            line.pieces.append(text or word_text.field_text(attribute(element, "instr")))
        elif name == "sym":
            with self._out.part("a symbol"):
                code = int(attribute(element, "char") or "20", 16)
                line.pieces.append(word_text.symbol(attribute(element, "font"), code))
        elif name == "ruby":
            parts = {_NAMES[part.tag]: self._text(part, line) for part in element}
            line.pieces.append(word_text.ruby(parts.get("rubyBase", ""), parts.get("rt", "")))
        elif name in ("oMath", "oMathPara"):
            line.pieces.append(equation_text(element))
        elif name in _GRAPHICS:
            line.anchored += self._graphic(element)
        elif name in _BLOCKS:  # not allowed here, but some programs write it and Word shows it
            line.anchored += self._blocks([element])
        elif name == "AlternateContent":
            for branch in element:
                before = len(line.pieces), len(line.anchored)
                self._inline(branch, line)
                if before != (len(line.pieces), len(line.anchored)):
                    break
        elif name == "sdt":
            if not self._fill(element, line):
                self._inline(element, line)
        elif name == "subDoc":
            self._out.warn("embedded_files", "it refers to subdocuments, which were not read")
        else:
            self._inline(element, line)

    def _text(self, element: Element, line: _Line) -> str:
        inner = _Line(anchored=line.anchored)
        self._inline(element, inner)
        return "".join(inner.pieces)

    def _field(self, mark: Element, line: _Line) -> None:
        """Text in a field's code is taken back when the code ends, so a stray mark costs none."""
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._fields.append(_Field(mark, line, len(line.pieces)))
        elif self._fields:
            current = self._fields[-1]
            if current.line is line and not current.has_result:
                current.code += line.pieces[current.start :]
                del line.pieces[current.start :]
            current.has_result = True
            if kind == "end":
                self._fields.pop()
                if current.line is line and not any(line.pieces[current.start :]):
                    code = "".join(current.code)
                    line.pieces.append(_form_value(current.begin) or word_text.field_text(code))

    def _unread_links(self, element: Element) -> Iterator[Relationship]:
        """The parts that an element refers to. None is read twice, however often it is named."""
        for link in map(self._links.get, element.values()):
            if link and not link.external and link.target not in self._read:
                self._read.add(link.target)
                yield link

    def _graphic(self, graphic: Element) -> Iterator[str]:
        for found in _find(graphic, ("txbxContent", "textpath", "txBody", "chart", "relIds")):
            match _NAMES[found.tag]:
                case "txbxContent":
                    around, self._counter = self._counter, self._box_counter
                    yield from self.blocks(found)
                    self._counter = around
                case "textpath":  # WordArt
                    yield from found.get("string", "").splitlines()
                case "txBody":
                    yield from drawingml.paragraphs(found)
                case _ if list(self._unread_links(found)):
                    with self._out.part("a chart or diagram"):
                        yield from drawingml.graphic_text(self._package, found, self._links)
