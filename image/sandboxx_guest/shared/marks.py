"""Marks: a page's structure, as small integers over its plain text. Standard library only.

A mark is a kind, a level, and the start and end of its text. Marks come in the order of their
starts, the outer one first. They nest by tier: a block may lie in an aside, a cell lies in a table,
and an inline mark lies in a block. A line that no block covers is a paragraph.
"""

import struct

MARK = struct.Struct("<HHII")  # kind, level, start, end

# Asides
HEADER, FOOTER, NOTE, COMMENT, TEXT_BOX = range(5)
# Blocks
PARAGRAPH = 10  # its line breaks are the author's
WRAPPED = 11  # a paragraph whose line breaks are the typesetter's
HEADING = 12  # level: 1 to 6
LIST_ITEM = 13  # level: 0 for the outermost list
CODE, QUOTE, CAPTION = 14, 15, 16
TABLE = 17  # a line is a row and a tab parts its cells; level: columns. The first row is its header
HEADLESS_TABLE = 18
# Cells
SPAN = 20  # level: the further columns that it covers, plus 256 times the further rows
# Inline
LINK = 30  # level: the place of its target among the page's
NOTE_MARK = 31
LABEL = 32  # a list item's or a note's, at its start

ASIDE_TIER, BLOCK_TIER, CELL_TIER, INLINE_TIER = range(4)
TABLES = (TABLE, HEADLESS_TABLE)

MAX_COLUMNS = 16_384
MAX_LIST_LEVEL = 15
MAX_SPAN = 256
MAX_LINKS = 1 << 16  # targets on a page
MAX_TARGET = 2048
MAX_TARGETS = 8 << 20  # bytes of all targets in one job
MAX_ON_PAGE = 1 << 20
MAX_IN_JOB = 4 << 20

# The levels that each kind may have.
LEVELS = dict.fromkeys(
    (*range(5), PARAGRAPH, WRAPPED, CODE, QUOTE, CAPTION, NOTE_MARK, LABEL), range(1)
) | {
    HEADING: range(1, 7),
    LIST_ITEM: range(MAX_LIST_LEVEL + 1),
    TABLE: range(1, MAX_COLUMNS + 1),
    HEADLESS_TABLE: range(1, MAX_COLUMNS + 1),
    SPAN: range(MAX_SPAN * MAX_SPAN),
    LINK: range(MAX_LINKS),
}


def tier(kind: int) -> int:
    return kind // 10
