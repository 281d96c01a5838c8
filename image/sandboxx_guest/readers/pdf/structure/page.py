"""The passes, in order."""

from itertools import chain

from sandboxx_guest.output.blocks import Block
from sandboxx_guest.readers.pdf.structure.flow import Band, Flow, bands_of
from sandboxx_guest.readers.pdf.structure.framed import with_framed_tables
from sandboxx_guest.readers.pdf.structure.line import Box, Joiner, Line
from sandboxx_guest.readers.pdf.structure.paragraphs import paragraphs, usual_leading
from sandboxx_guest.readers.pdf.structure.roles import Body, blocks_of, body_of
from sandboxx_guest.readers.pdf.structure.ruled import rules_of, with_ruled_tables
from sandboxx_guest.readers.pdf.structure.welding import welded

_MARGIN = 0.11  # of the page's height


def arranged(lines: list[Line], ruled: list[Box], grounds: list[Box], page: Box) -> list[Block]:
    """The blocks of lines that all run one way. Each line is in exactly one."""
    joiner = Joiner(lines)
    body = body_of(lines)
    rules = rules_of(ruled)
    lines = with_ruled_tables(lines, rules, joiner)
    if grounds:  # second, for a cell's padding is often filled apart from its text
        rules = rules_of(ruled + grounds)
        lines = with_ruled_tables(lines, rules, joiner, may_be_striped=True)
    lines = welded(lines, has_code=not body.fixed_pitch)
    bands = bands_of(with_framed_tables(lines, rules.across, joiner))
    head = bands[:1] if _is_marginal(bands[:2], page, body) else []
    del bands[: len(head)]
    foot = bands[-1:] if _is_marginal(bands[:-3:-1], page, body) else []
    del bands[len(bands) - len(foot) :]
    flow = Flow(body.size, rules.across, joiner)
    above, main, below = (list(flow.runs(part)) for part in (head, bands, foot))
    leading = usual_leading(main)
    found = [part for runs in (above, main, below) for part in paragraphs(runs, leading)]
    return list(blocks_of(found, set(chain(*above, *below)), body, joiner))


def _is_marginal(bands: list[Band], page: Box, body: Body) -> bool:
    """Whether the first is a running head or foot: in a margin, apart, and in no display type."""
    if len(bands) < 2 or any(line.table or line.size > 1.15 * body.size for line in bands[0]):
        return False
    outer, inner = bands
    beside = {line.order + step for line in inner for step in (-1, 1)}
    if len(outer) > 1 and all(line.order in beside for line in outer):
        return False  # each is drawn with its column
    if (
        len(outer) == 1
        and outer[0].size > 1.04 * body.size
        and not any(map(str.isdigit, outer[0].text))
    ):
        return False
    _, top, _, bottom = page
    margin = _MARGIN * (bottom - top)
    if outer[0].top < inner[0].top:
        edge = max(line.bottom for line in outer)
        return edge < top + margin and inner[0].top - edge > 1.2 * body.size
    gap = outer[0].top - max(line.bottom for line in inner)
    return outer[0].top > bottom - margin and gap > 1.2 * body.size
