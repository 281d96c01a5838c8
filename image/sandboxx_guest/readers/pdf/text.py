"""The text that a page or an annotation draws, as blocks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.readers.pdf.lines import LineMaker, Lines, PageLink, turned
from sandboxx_guest.readers.pdf.printed import Drawing, Printed
from sandboxx_guest.readers.pdf.scripts import needs_glyphs
from sandboxx_guest.readers.pdf.shapes import add_bullets, rules_and_grounds
from sandboxx_guest.readers.pdf.structure.line import Box, Line, reads_right_to_left
from sandboxx_guest.readers.pdf.structure.page import arranged
from sandboxx_guest.readers.pdf.structure.ruled import Rule, Rules, rules_of

EVERYWHERE = (-1e9, -1e9, 1e9, 1e9)
_MOST_LINES = 20_000
# A document can give any number, infinity too, as a place or a size.
_MISFITS = (ArithmeticError, LookupError, ValueError)


class PageText:
    """`fields` are the boxes of a form's values, at whose edges the printed lines are cut."""

    def __init__(
        self, draw: Drawing, page: Box, links: Sequence[PageLink] = (), fields: Sequence[Box] = ()
    ) -> None:
        self.printed = printed = Printed(draw)
        self.page = page
        self.lines: Lines = {}
        self.has_lines = False  # without them, `text` is as MuPDF orders it
        if not printed.is_crowded:
            with suppress(*_MISFITS):
                self._make_lines(links, fields)
                self.has_lines = True

    def _make_lines(self, links: Sequence[PageLink], fields: Sequence[Box]) -> None:
        printed = self.printed
        if needs_glyphs(
            " ".join("".join(s["text"] for s in line["spans"]) for line in printed.lines)
        ):
            from sandboxx_guest.readers.pdf.glyphs import glyph_lines

            self.lines = glyph_lines(printed.draw, self.page, links)
            return
        edges = [Rule(x, box[1], box[3]) for box in fields for x in box[::2]]
        across, down = rules_of(chain(*self._drawn))
        self.lines = LineMaker(printed, self.page, Rules(across, down + edges), links).lines()
        add_bullets(self.lines.get(0, []), printed.shapes)

    @cached_property
    def text(self) -> str:
        """Its lines as they are drawn."""
        if not self.has_lines:
            return self.printed.plain_text()
        return "\n".join(line.text for lines in self.lines.values() for line in lines)

    @cached_property
    def _drawn(self) -> tuple[list[Box], list[Box]]:
        return rules_and_grounds(self.printed.shapes, self.page)

    def blocks(self, values: Sequence[Line] = ()) -> list[Block]:
        """`values` are further level lines. Where no structure is found, the lines are given."""
        lines = self.lines | {0: [*self.lines.get(0, ()), *values]} if values else self.lines
        if self.has_lines and lines and sum(map(len, lines.values())) <= _MOST_LINES:
            with suppress(*_MISFITS):
                return list(self._structure(lines))[1:]
        return [Paragraph("\n".join([self.text, *(value.text for value in values)]), "wrapped")]

    def _structure(self, lines: Lines) -> Iterator[Block]:
        """Text that runs another way than the page's, as along a chart's axis, follows the rest."""
        lengths = {angle: sum(len(line.text) for line in found) for angle, found in lines.items()}
        main = max(lengths, key=lengths.__getitem__)
        is_clear = lengths[main] > 0.8 * sum(lengths.values())
        for angle in sorted(lines, key=lambda a: (not (is_clear and a == main), lines[a][0].order)):
            found, page = lines[angle], turned(self.page, angle)
            drawn = [
                [turned(box, angle) for box in boxes if angle == main] for boxes in self._drawn
            ]
            if reads_right_to_left("".join(line.text for line in found)):
                found = [line.but(left=-line.right, right=-line.left) for line in found]
                drawn = [[(-x1, y0, -x0, y1) for x0, y0, x1, y1 in boxes] for boxes in drawn]
            yield from arranged(found, drawn[0], drawn[1], page)


def drawn_text(draw: Drawing) -> str:
    return PageText(draw, EVERYWHERE).text
