"""What MuPDF finds printed on a page: lines of styled spans, and the boxes of shapes."""

from collections.abc import Callable
from functools import cached_property
from operator import itemgetter
from typing import Any

from sandboxx_guest.readers.pdf.binding import extra, mupdf, take_bytes
from sandboxx_guest.readers.pdf.mupdf import Page

extra.set_skip_quad_corrections(1)  # a third of its time, for heights that are not used

Drawing = Callable[[Any], None]  # draws something on a MuPDF device
# As in PyMuPDF's `get_text("rawdict")`.
Span = dict[str, Any]
Letter = dict[str, Any]
RawLine = dict[str, Any]
Shape = dict[str, Any]

_TEXT, _SHAPE = mupdf.FZ_STEXT_BLOCK_TEXT, mupdf.FZ_STEXT_BLOCK_VECTOR
_GAP = mupdf.FZ_STEXT_SYNTHETIC_LARGE  # a blank that MuPDF has put in
_STYLE = itemgetter("font", "size", "color", "alpha", "char_flags")
_MOST_BYTES = 8 << 20  # MuPDF's, for about 100,000 letters or shapes. Ours would be many times that


def page_drawing(page: Page) -> Drawing:
    """The page's content without its annotations. Naming no usage shows every layer."""
    return lambda device: mupdf.pdf_run_page_contents_with_usage(
        page, device, mupdf.new_FzMatrix(), None, mupdf.new_FzCookie()
    )


def annotation_drawing(annotation: Any) -> Drawing:
    return lambda device: mupdf.pdf_run_annot(
        annotation, device, mupdf.new_FzMatrix(), mupdf.new_FzCookie()
    )


def run(draw: Drawing, device: Any) -> None:
    draw(device)
    mupdf.fz_close_device(device)


def _coalesced(spans: list[Span], *, keep_gaps: bool) -> list[Span]:
    """Where no blanks are drawn, as in TeX, each word and each gap is a span.

    Where blanks are drawn, a gap without one parts two things, such as the cells of a tight table.
    """
    last = spans[0]
    kept, style, base = [last], _STYLE(last), last["origin"][1]
    for span in spans[1:]:
        text = span["text"]
        if keep_gaps and span["char_flags"] & _GAP and _is_wide(span):
            kept.append(last := span | {"is_gap": True})
            style = None
        elif text == " " or (_STYLE(span) == style and span["origin"][1] == base):
            last["text"] += text
            last["end"] = span["bbox"]
        else:
            kept.append(last := span)
            style, base = _STYLE(span), span["origin"][1]
    for span in kept:
        if end := span.pop("end", None):
            box = span["bbox"]
            span["bbox"] = (*map(min, box[:2], end[:2]), *map(max, box[2:], end[2:]))
    return kept


def _is_wide(span: Span) -> bool:
    left, _, right, _ = span["bbox"]
    return bool(right - left > 0.36 * span["size"])


class Printed:
    """`lines` is empty if it `is_crowded`. Only `plain_text` is to be had then."""

    def __init__(self, draw: Drawing) -> None:
        self.draw = draw
        self.lines: list[RawLine] = []
        self.shapes: list[Shape] = []
        self._collect(mupdf.FZ_STEXT_COLLECT_VECTORS)
        self.has_all_shapes = not self.is_crowded
        if self.is_crowded:  # it may be a map, with little text
            self._collect(0)
        if self.is_crowded:
            return
        found: dict[str, Any] = {}
        extra.JM_make_textpage_dict(self._pointer, found, 0)
        for block in found["blocks"]:
            if block["type"] == _TEXT:
                for index, line in enumerate(block["lines"]):
                    line["place"] = block["number"], index
                self.lines += block["lines"]
            elif block["type"] == _SHAPE:
                self.shapes.append(block)
        if several := [line["spans"] for line in self.lines if len(line["spans"]) > 1]:
            gaps = sum(span["char_flags"] & _GAP for spans in several for span in spans) // _GAP
            blanks = sum(span["text"].count(" ") for line in self.lines for span in line["spans"])
            for spans in several:
                spans[:] = _coalesced(spans, keep_gaps=0 < 6 * gaps < blanks)

    def _collect(self, flags: int) -> None:
        self._page = mupdf.new_FzStextPage(mupdf.new_FzRect(mupdf.FzRect_Fixed_INFINITE))
        run(self.draw, mupdf.fz_new_stext_device(self._page, mupdf.new_FzStextOptions(flags)))
        self._pointer = mupdf.FzStextPage_m_internal_get(self._page)
        pool = mupdf.fz_stext_page_pool_get(self._pointer)
        self.is_crowded = bool(mupdf.ll_fz_pool_size(pool) > _MOST_BYTES)

    def plain_text(self) -> str:
        """Lines in the order in which they are drawn, with an empty line between blocks."""
        buffer = mupdf.new_FzBuffer(4096)
        output = mupdf.new_FzOutput(buffer)
        mupdf.fz_print_stext_page_as_text(output, self._page)
        mupdf.fz_close_output(output)
        return str(take_bytes(buffer), "utf-8", "replace")

    def letters(self, line: RawLine) -> list[Letter]:
        """They cost too much to fetch for every line."""
        found: dict[str, Any] = {}
        extra.JM_make_spanlist(
            found,
            mupdf.new_FzStextLine(self._pointers[line["place"]]),
            1,
            mupdf.new_FzBuffer(16),
            mupdf.new_FzRect(mupdf.FzRect_Fixed_INFINITE),
        )
        return [letter for span in found["spans"] for letter in span["chars"]]

    @cached_property
    def _pointers(self) -> dict[tuple[int, int], Any]:
        pointers = {}
        block, number = mupdf.fz_stext_page_first_block_get(self._pointer), 0
        while block:
            if mupdf.fz_stext_block_type_get(block) == _TEXT:
                lines = mupdf.FzStextBlock_begin(mupdf.new_FzStextBlock(block))
                line, index = mupdf.FzStextBlockIterator___ref__(lines).m_internal, 0
                while line:
                    pointers[number, index] = line
                    line, index = mupdf.fz_stext_line_next_get(line), index + 1
            block, number = mupdf.fz_stext_block_next_get(block), number + 1
        return pointers
