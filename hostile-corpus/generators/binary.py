"""Hostile records inside sound doc, xls, xlsb and ppt containers."""

from generators.registry import document
from generators.writers import binary
from generators.writers.binary import Cell

MARKERS = ["BEFORE", "AFTER"]
TWO_CELLS = [(0, 0, 0), (1, 0, 1)]
MARKED_TEXT = "BEFORE\rAFTER\r"


def _filled(rows: int) -> list[Cell]:
    """The markers above and below 100 columns of shared string 2."""
    block = [(row, column, 2) for row in range(1, rows + 1) for column in range(100)]
    return [(0, 0, 0), *block, (rows + 1, 99, 1)]


@document("doc-repeated-piece.doc")
def repeated_piece() -> bytes:
    filler = "again " * 10_000 + "\r"
    pieces = [(0, 7), *[(len(MARKED_TEXT), len(filler))] * 30_000, (7, 6)]
    return binary.doc(MARKED_TEXT + filler, pieces)


@document("doc-piece-length.doc")
def piece_length() -> bytes:
    return binary.doc(MARKED_TEXT, [(0, 2 * 10**9)])


@document("xls-string-count.xls")
def xls_string_count() -> bytes:
    return binary.xls(MARKERS, TWO_CELLS, declared=2**31 - 1)


@document("xls-far-cell.xls")
def xls_far_cell() -> bytes:
    return binary.xls(MARKERS, [(0, 0, 0), (65_535, 255, 1)])


@document("xls-shared-string-bomb.xls")
def xls_shared_string_bomb() -> bytes:
    return binary.xls([*MARKERS, "x" * 8000], _filled(3000))


@document("xlsb-far-cell.xlsb")
def xlsb_far_cell() -> bytes:
    return binary.xlsb(MARKERS, [(0, 0, 0), (1_048_575, 16_383, 1)])


@document("xlsb-shared-string-bomb.xlsb")
def xlsb_shared_string_bomb() -> bytes:
    return binary.xlsb([*MARKERS, "x" * 32_000], _filled(1000))


@document("xlsb-record-length.xlsb")
def record_length() -> bytes:
    return binary.xlsb(MARKERS, TWO_CELLS, binary.xlsb_record(6, size=2**28 - 1))


@document("ppt-deep-groups.ppt")
def deep_groups() -> bytes:
    sizes = reversed(range(0, 8 * 200_000, 8))
    return binary.ppt(b"".join(binary.ppt_header(0xF003, size, container=True) for size in sizes))


@document("ppt-edit-loop.ppt")
def edit_loop() -> bytes:
    return binary.ppt(edit_follows_itself=True)
