"""OpenDocument elements as blocks: paragraphs, lists, tables, shapes, notes and objects."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.blocks import Aside, Block, Content, Inline, Paragraph, plain
from sandboxx_guest.output.numbering import ListCounter
from sandboxx_guest.readers.common.losses import EMBEDDED
from sandboxx_guest.readers.opendocument import objects, shapes
from sandboxx_guest.readers.opendocument.context import Context
from sandboxx_guest.readers.opendocument.inline import CHANGE_MARKS, STYLE_NAME, Line
from sandboxx_guest.readers.opendocument.lists import Numbering, item_label, start_value
from sandboxx_guest.readers.opendocument.styles import PLAIN_FONT, Font, Styles
from sandboxx_guest.readers.opendocument.tables import COLUMN, GROUPS, Grid, Item, Room, with_tables
from sandboxx_guest.readers.opendocument.xml import (
    BODY,
    COMMENTS,
    DRAW,
    FORM,
    HEADING,
    LIST,
    OFFICE,
    PARAGRAPH,
    PRESENTATION,
    ROW,
    SECTION,
    SHEET,
    SVG,
    TABLE,
    TEXT,
    UNSEEN,
    XML_ID,
    integer,
    one_line,
    open_body,
)

_NOTE = TEXT + "note"
_OBJECT = DRAW + "object"


def _is_hidden_section(element: Element) -> bool:
    return element.get(TEXT + "display") == "none" or element.get(TEXT + "is-hidden") == "true"


def _parts(content: Content) -> list[Inline]:
    return [content] if isinstance(content, str) else list(content)


def _as_one(paragraphs: list[Paragraph]) -> Paragraph:
    """The first paragraph, with the others as further lines of it."""
    if len(paragraphs) == 1:
        return paragraphs[0]
    parts = [part for line in paragraphs for part in ("\n", *_parts(line.content))]
    return paragraphs[0]._replace(content=parts[1:])


def _is_code(item: Item) -> bool:
    return type(item) is Paragraph and item.role == "code"


class Walker:
    """Gives the blocks of one page's elements. Notes and comments wait for `asides`."""

    def __init__(
        self, context: Context, styles: Styles, place: str, *, is_embedded: bool = False
    ) -> None:
        self.context = context
        self.styles = styles
        self.place = place  # for warnings: "the body"
        self.is_embedded = is_embedded
        self.font = PLAIN_FONT  # of the section, cell or shape that the walk is in
        self.fields: dict[str, str] = {}  # by tag, the fields whose cached text does not hold
        self.deleting: str | None = None
        self.pictures = shapes.Pictures(context, styles)
        self._numbering = Numbering(styles)
        self._asides: deque[tuple[Element, str, list[Element]]] = deque()
        self._controls: dict[str | None, Element] = {}
        self._deletions: set[str | None] = set()
        self._cut_short: list[Inline] = []

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        for is_code, items in itertools.groupby(with_tables(self._items(elements)), _is_code):
            if is_code:  # each line of a listing is a paragraph of its own
                yield _as_one([item for item in items if isinstance(item, Paragraph)])
            else:
                yield from items

    def within_sections(self, elements: Iterable[Element]) -> Iterator[Element]:
        """A streamed body is cut inside its sections, so the walk does not pass their starts."""
        parent = None
        for element in elements:
            if element.getparent() is not parent:
                parent = element.getparent()
                is_hidden = any(map(_is_hidden_section, element.iterancestors(SECTION)))
                self.font = Font(hidden=True) if is_hidden else PLAIN_FONT
            yield element

    @contextmanager
    def writing_in(self, font: Font) -> Iterator[None]:
        outer, self.font = self.font, font
        try:
            yield
        finally:
            self.font = outer

    def is_plain(self, element: Element) -> bool:
        """Whether it is a paragraph whose own text is all there is to it."""
        return (
            element.tag == PARAGRAPH
            and not (len(element) or self.deleting)
            and self.styles.font("paragraph", element.get(STYLE_NAME), self.font) is PLAIN_FONT
        )

    def defer(self, aside: Element, label: str = "") -> None:
        # Unless its ancestors are held too, lxml searches their whole tree when it is let go.
        self._asides.append((aside, label, list(aside.iterancestors())))

    def asides(self) -> Iterator[Block]:
        """The notes, comments and floating shapes that were passed so far."""
        self.deleting, self.font = None, PLAIN_FONT
        if self._cut_short:
            yield Paragraph(self._cut_short)
        place, self._cut_short = self.place, []
        while self._asides:
            aside, label, _ancestors = self._asides.popleft()
            if aside.tag == _NOTE:
                self.place = "a note"
                yield Aside("note", self.blocks(aside), label)
            elif aside.tag not in COMMENTS:
                yield Aside("text_box", self.blocks([aside]))
            elif aside.find(".//" + PARAGRAPH) is not None:
                self.place = "a comment"
                yield Aside("comment", self._comment(aside))
            self.place = place

    def _comment(self, comment: Element) -> Iterator[Block]:
        author = one_line(comment.findtext("{*}creator", ""))
        for block in self.blocks(comment):
            if author and isinstance(block, Paragraph):
                block, author = block._replace(content=[f"{author}: ", *_parts(block.content)]), ""
            yield block

    def pass_change(self, mark: Element) -> None:
        """Deleted text is mostly kept apart, but it may stand between two marks in the body."""
        change = mark.get(TEXT + "change-id")
        if change in self._deletions:
            self.deleting = change if mark.tag == TEXT + "change-start" else None

    def _items(self, elements: Iterable[Element], grid: Grid | None = None) -> Iterator[Item]:
        for element in elements:
            tag = element.tag
            if tag == PARAGRAPH:
                yield from self._paragraph(element)
            elif tag in (ROW, COLUMN) or tag in GROUPS:
                table = next(element.iterancestors(SHEET), None)
                if grid is None or grid.table is not table:
                    grid = Grid(self, table)
                    yield None
                if tag == ROW:
                    yield from grid.rows(element)
                elif tag == COLUMN:
                    grid.add_column(element)
                else:
                    yield from self._items(element, grid)
            elif tag == HEADING:
                yield from self._paragraph(element, self._numbering.heading(element))
            elif tag == LIST:
                yield from self._list(element, self._numbering.counter(element), None, 1)
            elif tag == TEXT + "numbered-paragraph":
                for paragraph in element.iterchildren(PARAGRAPH, HEADING):
                    label = self._numbering.numbered_paragraph(element)
                    yield from self._paragraph(
                        paragraph, label, integer(element, TEXT + "level", 1)
                    )
            elif tag == SECTION and _is_hidden_section(element):
                with self.writing_in(self.font._replace(hidden=True)):
                    yield from self._items(element)
            elif tag in (SVG + "title", SVG + "desc"):
                if element.text and not self.is_embedded:  # a chart keeps cell addresses in these
                    yield Paragraph(element.text)
            elif str(tag).startswith(DRAW):
                yield from self._shape(element)
            elif not self._take_note_of(element):
                yield from self._items(element)

    def _take_note_of(self, element: Element) -> bool:
        """True for an element that gives no text in its own place."""
        tag = element.tag
        if tag == OFFICE + "forms":
            self._controls |= {e.get(XML_ID) or e.get(FORM + "id"): e for e in element.iter()}
        elif tag == TEXT + "tracked-changes":
            regions = element.iterfind(f"*[{TEXT}deletion]")
            self._deletions |= {e.get(TEXT + "id") or e.get(XML_ID) for e in regions}
        elif tag in CHANGE_MARKS:
            self.pass_change(element)
        elif tag == TABLE + "shapes":
            for shape in shapes.in_reading_order(element):
                self.defer(shape)
        elif tag in COMMENTS:
            self.defer(element)
        else:
            return tag in UNSEEN
        return True

    def _paragraph(self, element: Element, label: str = "", depth: int = 0) -> Iterator[Block]:
        """`depth` is that of its list, from 1."""
        style = element.get(STYLE_NAME)
        role, level = self.styles.role(style)
        anchored: list[Element] = []
        if (
            len(element)
            or self.deleting
            or self.styles.font("paragraph", style, self.font) is not PLAIN_FONT
        ):
            line = Line(self, element, style)
            content, anchored = line.content(), line.anchored
        else:
            content = one_line(element.text or "")
        if self._cut_short:
            content, self._cut_short = [*self._cut_short, *_parts(content)], []
        if self.deleting and content and not (anchored or label):  # its end was deleted too
            content, self._cut_short = "", _parts(content)
        if element.tag == HEADING:
            role, level = "heading", integer(element, TEXT + "outline-level", level or 1)
        if not content:
            if not (self.deleting or anchored):
                yield Paragraph("", "code" if role == "code" and not depth else "body")
        elif depth and role != "heading":
            yield Paragraph(content, "item", depth - 1, label)
        else:
            yield Paragraph(content, role, level, label)
        for shape in anchored:
            is_box = shape.find(DRAW + "text-box") is not None or shape.find(PARAGRAPH) is not None
            if is_box and shape.tag not in COMMENTS:
                yield Aside("text_box", self.blocks([shape]))
            else:
                yield from self.blocks([shape])

    def _list(
        self, element: Element, counter: ListCounter, style: str | None, depth: int
    ) -> Iterator[Item]:
        style = element.get(STYLE_NAME, style)
        for item in element:
            is_first = item.tag == TEXT + "list-item"
            lines: list[Paragraph] = []  # the paragraphs of the item are the lines of one block
            for child in item:
                rest: Iterable[Item]
                if child.tag == LIST:
                    rest = self._list(child, counter, style, depth + 1)
                elif child.tag not in (PARAGRAPH, HEADING):
                    rest = self._items([child])
                elif is_first:
                    name = item.get(TEXT + "style-override", style) or self.styles.list_of(child)
                    levels = self.styles.lists.get(name, {})
                    label = item_label(counter, levels, depth, start_value(item))
                    rest = self._paragraph(child, label, depth)
                else:
                    rest = self._paragraph(child, depth=depth if lines else 0)
                is_first &= child.tag not in (LIST, PARAGRAPH, HEADING)
                for found in rest:
                    if child.tag == PARAGRAPH and type(found) is Paragraph and found.role == "item":
                        lines.append(found)
                        continue
                    yield from [_as_one(lines)] if lines else ()
                    lines = []
                    yield found
            yield from [_as_one(lines)] if lines else ()

    def _shape(self, shape: Element) -> Iterator[Item]:
        tag = shape.tag
        if shape.get(PRESENTATION + "placeholder") == "true":
            return
        if tag == _OBJECT:
            found = self._object(shape)
            yield from [Paragraph(found)] if isinstance(found, str) else found
        elif tag == DRAW + "control":
            yield from map(Paragraph, self._control(shape))
        elif shape.get(PRESENTATION + "class") == "title":
            for block in self.blocks(shape):
                is_line = isinstance(block, Paragraph) and plain(block.content).strip()
                yield Paragraph(block[0], "heading", 1) if is_line else block  # type: ignore[arg-type]
        else:
            if tag == DRAW + "image":
                self.pictures.add(shape)
            elif tag == DRAW + "a" and (name := shape.get(OFFICE + "name")):
                yield Paragraph(name)
            outer, self.font = self.font, shapes.font_of(shape, self.styles, self.font)
            yield from self._items(shapes.in_reading_order(shape) if tag == DRAW + "g" else shape)
            self.font = outer

    def drawn_text(self, shape: Element) -> str:
        """The text of a formula or a control that belongs in the line where it is anchored."""
        if shape.tag == DRAW + "control":
            is_in_line = shape.get(TEXT + "anchor-type", "as-char") == "as-char"
            return " ".join(self._control(shape)) if is_in_line else ""
        inner = shape.find(_OBJECT)
        found = "" if inner is None or not self._is_formula(inner) else self._object(inner)
        return found if isinstance(found, str) else ""

    def _is_formula(self, element: Element) -> bool:
        if self.context.part_of(element) and not self.is_embedded:
            return isinstance(self._object(element), str)
        return element.find("{*}math") is not None

    def _control(self, shape: Element) -> list[str]:
        control = self._controls.get(shape.get(DRAW + "control", ""))
        return [] if control is None else objects.control_lines(control)

    def _object(self, element: Element) -> str | list[Block]:
        """A formula's text, or the blocks of a chart or another document shown in this one."""
        context, folder = self.context, self.context.part_of(element)
        if (math := element.find("{*}math")) is not None:
            return objects.formula(math)
        if self.is_embedded:
            context.out.warn("embedded_files", EMBEDDED)
        elif (root := element.find("{*}document")) is not None:
            with context.out.part("an embedded object"):
                return self._document(root, root.iterchildren(BODY))
        elif folder and not context.document.package.size(folder):  # a file is one of the children
            if folder not in context.objects:
                context.objects[folder] = []
                with context.out.part("an embedded object"):
                    context.objects[folder] = self._packaged_object(folder)
            return context.objects[folder]
        return []

    def _packaged_object(self, folder: str) -> str | list[Block]:
        data = self.context.document.package.read(f"{folder}/content.xml")
        data = markup.without_idle_doctype(data)
        if not markup.root_name(data).startswith("document"):
            return objects.formula(markup.parse(data))
        root, placed = open_body([data], [ROW])
        return self._document(root, (element for _, element in placed))

    def _document(self, root: Element, elements: Iterable[Element]) -> list[Block]:
        walker = Walker(self.context, Styles(root), "an embedded object", is_embedded=True)
        return Room().held(itertools.chain(walker.blocks(elements), walker.asides()))
