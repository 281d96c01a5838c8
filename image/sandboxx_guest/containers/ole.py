"""Compound (OLE) files behind their guard: no loop in an allocation table."""

import array
import io
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from olefile import OleFileIO

from sandboxx_guest.shared.errors import Refusal, is_damage

_HEADER_SIZE = 512


def _loop() -> Refusal:
    return Refusal("unsafe", "its allocation table has a loop")


def _refuse_loops(table: Sequence[int], starts: Iterable[int]) -> None:
    """Follow the chains that are in use. Writers leave anything at all in the other entries."""
    chain_of = [0] * len(table)
    for chain, sector in enumerate(starts, 1):
        while sector < len(table) and not chain_of[sector]:
            chain_of[sector] = chain
            sector = table[sector]
        if sector < len(table) and chain_of[sector] == chain:
            raise _loop()


class _GuardedOle(OleFileIO):  # type: ignore[type-arg]
    """olefile follows a loop for as long as the header says, and insists on the header's counts."""

    fp: io.BytesIO
    direntries: list[Any]
    minifat: Sequence[int]
    sectorsize: int
    num_difat_sectors: int
    nb_sect: int
    first_difat_sector: int
    first_dir_sector: int
    first_mini_fat_sector: int

    def getsect(self, sect: int) -> bytes:
        # Some writers do not fill the last sector. What is missing reads as free entries.
        self.fp.seek(self.sectorsize * (sect + 1))
        return self.fp.read(self.sectorsize).ljust(self.sectorsize, b"\xff")

    def _table_sectors(self, header: bytes) -> Iterator[Sequence[int]]:
        """The lists of the sectors that hold the allocation table."""
        yield struct.unpack_from("<109I", header, 76)
        seen = set()
        sector = self.first_difat_sector
        while self.num_difat_sectors and sector < self.nb_sect:
            if sector in seen:
                raise _loop()
            seen.add(sector)
            listing = array.array("I", self.getsect(sector))
            sector = listing.pop()
            yield listing

    def loadfat(self, header: bytes) -> None:
        table = array.array("I")
        for listing in self._table_sectors(header):
            for sector in listing:
                if len(table) >= self.nb_sect:
                    break
                table.frombytes(self.getsect(sector))
        del table[self.nb_sect :]
        _refuse_loops(table, [self.first_dir_sector])
        self.fat = table

    def _check_duplicate_stream(self, first_sect: int, minifat: bool = False) -> None:
        """olefile only takes a note of these, in quadratic time."""

    def refuse_loops_in_streams(self) -> None:
        used = [entry for entry in self.direntries if entry and entry.size]
        large = [entry.isectStart for entry in used if not entry.is_minifat]
        small = [entry.isectStart for entry in used if entry.is_minifat]
        _refuse_loops(self.fat, large + ([self.first_mini_fat_sector] if small else []))
        if small:
            self.loadminifat()
            _refuse_loops(self.minifat, small)


def open_ole(data: bytes) -> "OleFileIO[str]":
    if len(data) <= _HEADER_SIZE or data[30:32] not in (b"\x09\0", b"\x0c\0"):
        raise Refusal("corrupt", "its compound file header is cut off or broken")
    try:
        ole = _GuardedOle(io.BytesIO(data))
        ole.refuse_loops_in_streams()
    except Exception as error:
        if not is_damage(error):
            raise
        raise Refusal("corrupt", "its compound file directory is cut off or broken") from None
    return ole
