"""What all stories of one document add to: note numbers, hidden text and pasted scans."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from sandboxx_guest.output.blocks import Aside, Block, Paragraph, flattened, plain
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import ONLY_PICTURES
from sandboxx_guest.readers.common.numerals import format_number
from sandboxx_guest.shared.errors import is_damage

NoteKind = Literal["footnote", "endnote"]
NOTE_KINDS: tuple[NoteKind, ...] = ("footnote", "endnote")
BODY = "the body"

_QUOTED = 40
# In square inches. A sheet of A4 that is fitted into wide margins still has 45.
_PAGE_SIZED = 35
_LEGIBLE = 4


class Notes:
    """Numbers the notes in the order of their marks. No two share a label, which ties them."""

    def __init__(self) -> None:
        self.styles: dict[str, str] = {"footnote": "decimal", "endnote": "lowerRoman"}
        self.starts: dict[str, int] = {}
        self.labels: dict[Hashable, str] = {}
        self._counts: Counter[str] = Counter()
        self._used: set[str] = set()

    def label(self, kind: NoteKind, key: Hashable, numbered: bool = True) -> str:
        """A note whose mark the author typed takes no number from the others."""
        if key not in self.labels:
            series = kind if numbered else "other"
            count = self._counts[series]
            self._counts[series] += 1
            style = self.styles.get(series, "lowerLetter")
            label = format_number(self.starts.get(series, 1) + count, style)
            if label.lower() in self._used or not label.isalnum() or len(label) > 16:
                label = f"{series[0]}{count + 1}"
            self._used.add(label.lower())
            self.labels[key] = label
        return self.labels[key]


class _Picture(NamedTuple):
    name: str | None
    data: Callable[[], Iterable[bytes]]
    is_page: bool


class Findings:
    def __init__(self, out: Output) -> None:
        self.out = out
        self.notes = Notes()
        self.has_pictures = False
        self._hidden: dict[str, str] = {}
        self._pictures: dict[Hashable, _Picture] = {}
        self._margins: set[tuple[str, str]] = set()

    def hidden_text(self, place: str, text: str) -> None:
        self._hidden.setdefault(place, " ".join(text.strip()[:_QUOTED].split()))

    def warn_of_hidden_text(self) -> None:
        for place, start in self._hidden.items():
            self.out.warn("hidden_text", f'{place} holds hidden text, which starts "{start}"')

    def picture(
        self,
        key: Hashable,
        name: str | None,
        data: Callable[[], Iterable[bytes]],
        square_inches: float,
        behind_text: bool = False,
    ) -> None:
        """Note a raster picture of the body. It may be a scan, by the size at which it is shown."""
        is_page = square_inches >= _PAGE_SIZED and not behind_text
        if is_page or (square_inches >= _LEGIBLE and key not in self._pictures):
            self._pictures[key] = _Picture(name, data, is_page)

    def margin(self, kind: Literal["header", "footer"], blocks: list[Block]) -> list[Block]:
        """Sections repeat their headers and footers; each text is given once."""
        text = " ".join(plain(flattened(blocks)).split())
        if not text or (kind, text) in self._margins:
            return []
        self._margins.add((kind, text))
        return [Aside(kind, _trimmed(blocks))]

    def write_page(self, blocks: Iterable[Block]) -> None:
        """Write a flowing text as its one page. Lazy `blocks` make a probe quick."""
        for number in self.out.pages(1):
            try:
                with self.out.page(number):
                    self.out.add(with_code_joined(blocks))
                    self._hand_over_scans()
            finally:  # out here they crowd out none of the few warnings that a page may have
                self.warn_of_hidden_text()

    def _hand_over_scans(self) -> None:
        out, has_text = self.out, self.out.page_has_text()
        # Where there is no text to decorate, any picture may be what the document says.
        scans = [picture for picture in self._pictures.values() if picture.is_page or not has_text]
        if scans and out.wants_scans:
            for scan in scans:
                out.child(scan.name, scan.data())
        elif self.has_pictures and not has_text:
            out.warn("no_text_layer", ONLY_PICTURES)
        elif scans:
            out.warn("no_text_layer", "it holds a page-sized picture, which was not read")


def _trimmed(blocks: list[Block]) -> list[Block]:
    kept = [at for at, block in enumerate(blocks) if block != Paragraph("")]
    return blocks[kept[0] : kept[-1] + 1] if kept else []


def aside(kind: Literal["note", "comment", "text_box"], blocks: list[Block]) -> list[Block]:
    blocks = _trimmed(blocks)
    return [Aside(kind, blocks)] if blocks else []


def note(blocks: list[Block], label: str) -> list[Block]:
    """The blank or the tab that followed the note's own number goes with that number."""
    blocks = _trimmed(blocks)
    if blocks and isinstance(first := blocks[0], Paragraph) and first.content:
        head, *rest = [first.content] if isinstance(first.content, str) else first.content
        if isinstance(head, str):
            blocks[0] = first._replace(content=[head.lstrip(), *rest])
    return [Aside("note", blocks, label)] if blocks or label else []


def _is_code(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.role == "code" and not block.label


def with_code_joined(blocks: Iterable[Block]) -> Iterator[Block]:
    """Each line of a listing is a paragraph of its own."""
    for is_code, group in groupby(blocks, _is_code):
        if is_code:
            lines = (line.content for line in group if isinstance(line, Paragraph))
            parts = (p for c in lines for p in (*((c,) if isinstance(c, str) else c), "\n"))
            yield Paragraph(list(parts)[:-1], "code")
        else:
            yield from group


def until_damage(body: Iterable[Block], out: Output) -> Iterator[Block]:
    """A body that breaks off keeps its start, and costs neither the footers nor the notes."""
    started = False
    try:
        for block in body:
            started = True
            yield block
    except Exception as error:
        if not (started and is_damage(error)):
            raise
        out.warn("damaged", "the body could not be read to its end")
