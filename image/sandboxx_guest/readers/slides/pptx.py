"""The first reader for PowerPoint's XML formats: a page for each slide."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package, Relationship
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.drawingml import graphic_text, local_name, paragraphs
from sandboxx_guest.readers.common.losses import ACTIVE_X, EMBEDDED, ONLY_PICTURES
from sandboxx_guest.readers.common.numerals import format_number

_OFF = ("0", "false")
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "arabicDb": "decimalFullWidth",
    "arabic1": "arabicAlpha",
    "arabic2": "arabicAbjad",
    "ea1": "chineseCounting",
    "hebrew": "hebrew2",
    "thaiAlpha": "thaiLetters",
    "thaiNum": "thaiNumbers",
    "hindiNum": "hindiNumbers",
}
_BULLETS = ("{*}buAutoNum", "{*}buNone", "{*}buChar", "{*}buBlip")
_FORMS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}", "Minus": "{}-"}


class _Part(NamedTuple):
    """A slide, a notes page, a layout or a master."""

    root: Element
    links: Mapping[str, Relationship]
    shapes: list[Element]
    placeholders: dict[str | None, list[Element]]  # by index

    def related(self, kind: str) -> list[str]:
        links = self.links.values()
        return list(dict.fromkeys(k.target for k in links if k.kind == kind and not k.external))


def _shapes(group: Element) -> Iterator[Element]:
    for child in group:
        match local_name(child):
            case "grpSp":
                yield from _shapes(child)
            case "AlternateContent":
                # The branches are one thing in two forms, of which one may be a mere picture.
                branches = [list(_shapes(branch)) for branch in child]
                yield from next(filter(_has_content, branches), ())
            case "sp" | "cxnSp" | "graphicFrame" | "pic":
                yield child


def _has_content(shapes: list[Element]) -> bool:
    return any(local_name(s) == "graphicFrame" or s.find(".//{*}t") is not None for s in shapes)


def _load(package: Package, name: str) -> _Part:
    root = package.xml(name)
    shapes = [shape for tree in root.iterfind("{*}cSld/{*}spTree") for shape in _shapes(tree)]
    placeholders = {
        holder.get("idx"): [shape]
        for shape in shapes
        for holder in shape.iterfind("*/{*}nvPr/{*}ph")
    }
    return _Part(root, package.relationships(name), shapes, placeholders)


def _placeholder(shape: Element) -> str | None:
    holder = shape.find("*/{*}nvPr/{*}ph")
    return None if holder is None else holder.get("type", "obj")


def _list_styles(shape: Element, layout: _Part | None) -> list[Element]:
    """What sets the bullets of a shape's levels: its own list style, then its placeholder's."""
    holders = [shape]
    if layout and (own := shape.find("*/{*}nvPr/{*}ph[@idx]")) is not None:
        holders += layout.placeholders.get(own.get("idx"), ())
    return [style for holder in holders for style in holder.iterfind("{*}txBody/{*}lstStyle")]


def _automatic_number(paragraph: Element, level: str, styles: list[Element]) -> Element | None:
    inherited = f"{{*}}lvl{int(level) + 1 if level.isdecimal() else 1}pPr"
    for properties in (paragraph.find("{*}pPr"), *(style.find(inherited) for style in styles)):
        for bullet in () if properties is None else properties.iterchildren(*_BULLETS):
            return bullet if local_name(bullet) == "buAutoNum" else None
    return None


def _numbered(shape: Element, styles: list[Element]) -> Iterator[str]:
    """A shape's paragraphs, each after its automatic number if it has one."""
    runs: dict[str, tuple[tuple[str, str], int]] = {}  # by level: the scheme, and the count so far
    for paragraph in shape.iterfind("{*}txBody/{*}p"):
        text = next(paragraphs(paragraph), "")
        if text.strip():
            properties = paragraph.find("{*}pPr")
            level = "0" if properties is None else properties.get("lvl", "0")[:1]
            runs = {key: run for key, run in runs.items() if key <= level}
            previous, count = runs.pop(level, (None, 0))
            if (auto := _automatic_number(paragraph, level, styles)) is not None:
                scheme = auto.get("type", ""), auto.get("startAt", "1")
                runs[level] = scheme, (count + 1 if scheme == previous else 0)
                text = f"{_label(*scheme, runs[level][1])} {text}"
        yield text


def _label(name: str, start: str, offset: int) -> str:
    """A scheme's name tells its numerals and what stands around them: "alphaLcParenR" is "a)"."""
    style = next((style for key, style in _NUMERALS.items() if name.startswith(key)), "decimal")
    numeral = format_number((int(start[:5]) if start.isdecimal() else 1) + offset, style)
    return next((form for key, form in _FORMS.items() if name.endswith(key)), "{}.").format(numeral)


def _one_line(element: Element) -> str:
    return " ".join(paragraphs(element)).replace("\n", " ").replace("\t", " ")


def _rows(table: Element) -> Iterator[str]:
    for row in table.iterchildren("{*}tr"):
        yield "\t".join(map(_one_line, row.iterchildren("{*}tc")))


def _slide_names(package: Package, presentation: Element, main: str) -> list[str]:
    """A slide whose relationship is missing has an empty name, and keeps its place."""
    links = package.relationships(main)
    names = []
    for entry in presentation.iterfind("{*}sldIdLst/{*}sldId"):
        ids = [value for key, value in entry.items() if key.endswith("}id")]
        names.append(next((links[id_].target for id_ in ids if id_ in links), ""))
    return names


class _Reader:
    def __init__(self, package: Package, main: str, out: Output) -> None:
        self._package = package
        self._main = main
        self._out = out
        self._shared = cache(self._load_shared)
        self._authors = cache(self._load_authors)
        self._written: set[str] = set()

    def _load_shared(self, name: str) -> _Part:
        return _load(self._package, name)

    def _load_authors(self) -> dict[str | None, str]:
        names = (
            n for k in ("commentAuthors", "authors") for n in self._package.related(self._main, k)
        )
        authors = (a for name in names if name in self._package for a in self._package.xml(name))
        return {author.get("id"): author.get("name", "") for author in authors}

    def _write(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._written.add(line)
            self._out.write(line + "\n")

    def _write_shape(
        self, part: _Part, shape: Element, number: int, layout: _Part | None = None
    ) -> None:
        if local_name(shape) != "graphicFrame":
            for field in shape.iterfind(".//{*}fld[@type='slidenum']/{*}t"):
                field.text = "" if _placeholder(shape) == "sldNum" else str(number)
            lines = list(_numbered(shape, _list_styles(shape, layout)))
            self._write(lines if any(lines) else ())
        elif (table := shape.find(".//{*}tbl")) is not None:
            self._write(_rows(table))
        elif shape.find(".//{*}oleObj/{*}link") is None and shape.find(".//{*}oleObj") is not None:
            self._out.warn("embedded_files", EMBEDDED)
        else:
            with self._out.part("a chart or diagram"):
                self._write(graphic_text(self._package, shape, part.links))

    def _write_page(self, part: _Part, number: int, *parents: str) -> None:
        """A slide or notes page, and what shows through from its layout and its master."""
        layout = None
        with self._out.part("the layout or master"):
            layout = next(map(self._shared, part.related("slideLayout")), None)
        for shape in part.shapes:
            self._write_shape(part, shape, number, layout)
        is_slide = local_name(part.root) == "sld"
        if is_slide and not self._written and any(local_name(s) == "pic" for s in part.shapes):
            self._out.warn("no_text_layer", ONLY_PICTURES)
        with self._out.part("the layout or master"):
            for kind in parents:
                if part.root.get("showMasterSp") in _OFF or not (names := part.related(kind)):
                    break
                part = self._shared(names[0])
                for shape in part.shapes:
                    if _placeholder(shape) is None:
                        self._write_shape(part, shape, number)

    def _write_comments(self, name: str) -> None:
        for comment in self._package.xml(name).iter("{*}cm", "{*}reply"):
            # A modern comment has a text body, and its replies stand inside it.
            lines = [text.text or "" for text in comment.iterchildren("{*}text")]
            lines += (
                line for body in comment.iterchildren("{*}txBody") for line in paragraphs(body)
            )
            author = self._authors().get(comment.get("authorId"))
            if any(lines):
                self._write([(f"{author}: " if author else "") + "\n".join(lines)])

    def write_slide(self, name: str, number: int) -> None:
        self._written.clear()
        slide = _load(self._package, name)
        self._write_page(slide, number, "slideLayout", "slideMaster")
        if slide.related("control"):
            self._out.warn("embedded_files", ACTIVE_X)
        for notes in slide.related("notesSlide"):
            with self._out.part("the notes"):
                self._write_page(_load(self._package, notes), number, "notesMaster")
        for comments in slide.related("comments"):
            with self._out.part("the comments"):
                self._write_comments(comments)

    def write_handout(self, number: int) -> None:
        """The text that printed handouts carry, which belongs to no slide."""
        with self._out.part("the handout master"):
            for name in self._package.related(self._main, "handoutMaster")[:1]:
                part = _load(self._package, name)
                for shape in part.shapes:
                    if _placeholder(shape) is None:
                        self._write_shape(part, shape, number)
                        continue
                    for field in shape.iterfind(".//{*}fld/{*}t"):
                        field.text = ""
                    self._write(t for t in paragraphs(shape) if t and t not in self._written)


def read(document: Document, out: Output) -> None:
    package = document.package
    main = package.main_part() or "ppt/presentation.xml"
    names = _slide_names(package, package.xml(main), main)
    reader = _Reader(package, main, out)
    numbers = out.pages(len(names))
    package.expect(names[number - 1] for number in numbers)
    for number in numbers:
        with out.page(number):
            reader.write_slide(names[number - 1], number)
            if number == len(names):
                reader.write_handout(number)
