"""The passes, in order."""

from itertools import chain

from sandboxx_guest.output.blocks import Block
from sandboxx_guest.readers.pdf.structure.flow import Band, Flow, bands_of
from sandboxx_guest.readers.pdf.structure.line import Box, Joiner, Line
from sandboxx_guest.readers.pdf.structure.paragraphs import paragraphs, usual_leading
from sandboxx_guest.readers.pdf.structure.roles import Body, blocks_of, body_of
from sandboxx_guest.readers.pdf.structure.ruled import Rules, with_ruled_tables
from sandboxx_guest.readers.pdf.structure.welding import welded

_MARGIN = 0.11  # of the page's height


def arranged(lines: list[Line], rules: Rules, page: Box) -> list[Block]:
    """The blocks of lines that all run one way. Each line is in exactly one."""
    joiner = Joiner(lines)
    body = body_of(lines)
    if rules.across and rules.down:
        lines = with_ruled_tables(lines, rules, joiner)
    bands = bands_of(welded(lines))
    head = bands[:1] if _is_marginal(bands[:2], page, body) else []
    del bands[: len(head)]
    foot = bands[-1:] if _is_marginal(bands[:-3:-1], page, body) else []
    del bands[len(bands) - len(foot) :]
    flow = Flow(body.size, rules.across, joiner)
    above, main, below = (list(flow.runs(part)) for part in (head, bands, foot))
    leading = usual_leading(main)
    found = [lines for run in above + main + below for lines in paragraphs(run, leading)]
    return list(blocks_of(found, set(chain(*above, *below)), body, joiner))


def _is_marginal(bands: list[Band], page: Box, body: Body) -> bool:
    """Whether the first is a running head or foot: in a margin, apart, and in no display type."""
    if len(bands) < 2 or any(line.table or line.size > 1.15 * body.size for line in bands[0]):
        return False
    outer, inner = bands
    _, top, _, bottom = page
    margin = _MARGIN * (bottom - top)
    if outer[0].top < inner[0].top:
        edge = max(line.bottom for line in outer)
        return edge < top + margin and inner[0].top - edge > 1.2 * body.size
    gap = outer[0].top - max(line.bottom for line in inner)
    return outer[0].top > bottom - margin and gap > 1.2 * body.size
