"""A storage of a compound file: what it holds, and the same as a compound file of its own."""

import array
import struct
from collections.abc import Iterator
from typing import Any

from olefile import STGTY_ROOT, STGTY_STORAGE, STGTY_STREAM, OleFileIO

from sandboxx_guest.shared.errors import Refusal

# [MS-CFB] has the layout.
_SECTOR, _MINI_SECTOR, _MINI_CUTOFF = 512, 64, 4096
_LINKS = _SECTOR // 4
_LISTED_IN_HEADER = 109
_FREE, _END, _TABLE, _TABLE_LIST = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD, 0xFFFFFFFC
_HEADER = struct.Struct("<8s16x5H10x8I")
_ENTRY = struct.Struct("<64sH2B3I16s20xIQ")
_MAX_DEPTH = 64


class Storage:
    """Names ignore case. olefile's own paths would cost a search of the siblings for each name."""

    def __init__(self, ole: "OleFileIO[str]", entry: Any = None) -> None:
        self._ole: Any = ole
        self._entry = entry or vars(ole)["root"]
        self.name: str = self._entry.name
        self.class_id: str = self._entry.clsid

    def _find(self, name: str, kind: int) -> Any:
        entry = self._entry.kids_dict.get(name.lower())
        return entry if entry and entry.entry_type == kind else None

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entry.kids_dict

    def storage(self, name: str) -> "Storage | None":
        entry = self._find(name, STGTY_STORAGE)
        return entry and Storage(self._ole, entry)

    def storages(self) -> list["Storage"]:
        return [Storage(self._ole, e) for e in self._entry.kids if e.entry_type == STGTY_STORAGE]

    def streams(self) -> list[str]:
        return [entry.name for entry in self._entry.kids if entry.entry_type == STGTY_STREAM]

    def read(self, name: str) -> bytes:
        """A stream; empty if there is none."""
        entry = self._find(name, STGTY_STREAM)
        if not (entry and entry.size):
            return b""
        data: bytes = self._ole._open(entry.isectStart, entry.size).getvalue()
        return data

    def size(self) -> int:
        """What its streams declare, at all levels."""
        size, entries = 0, list(self._entry.kids)
        for entry in entries:
            size += entry.size if entry.entry_type == STGTY_STREAM else 0
            entries += entry.kids
        return size

    def written_out(self) -> Iterator[bytes]:
        """A compound file with this storage for its root, and no other byte of the one it is in."""
        return _Writer(self).pieces()


class _Sectors:
    """Chains of sectors, and their allocation table."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.pieces: list[bytes] = []
        self.table = array.array("I")

    def add(self, data: bytes, padding: bytes = b"\0") -> int:
        if not data:
            return _END
        start, count = len(self.table), -(-len(data) // self._size)
        self.table.extend(range(start + 1, start + count))
        self.table.append(_END)
        self.pieces += data, padding * (-len(data) % self._size)
        return start


class _Writer:
    def __init__(self, root: Storage) -> None:
        self._large, self._small = _Sectors(_SECTOR), _Sectors(_MINI_SECTOR)
        self._entries = [b""]
        child = self._add_children(root, 0)
        small = b"".join(self._small.pieces)
        links, place = (_FREE, _FREE, child), (self._large.add(small), len(small))
        self._entries[0] = _entry("Root Entry", STGTY_ROOT, links, root.class_id, place)

    def _add_children(self, storage: Storage, depth: int) -> int:
        if depth > _MAX_DEPTH:
            raise Refusal("corrupt", f"its storages are nested more than {_MAX_DEPTH} deep")
        names = {*storage.streams(), *(inner.name for inner in storage.storages())}
        return self._add_tree(storage, sorted(names, key=lambda n: (len(n), n.upper())), depth)

    def _add_tree(self, storage: Storage, names: list[str], depth: int) -> int:
        """Siblings make a search tree. The result is the number of its top entry."""
        if not names:
            return _FREE
        middle = len(names) // 2
        name = names[middle]
        left = self._add_tree(storage, names[:middle], depth)
        right = self._add_tree(storage, names[middle + 1 :], depth)
        if inner := storage.storage(name):
            links = left, right, self._add_children(inner, depth + 1)
            self._entries.append(_entry(name, STGTY_STORAGE, links, inner.class_id, (0, 0)))
        else:
            data = storage.read(name)
            start = (self._small if len(data) < _MINI_CUTOFF else self._large).add(data)
            place = start, len(data)
            self._entries.append(_entry(name, STGTY_STREAM, (left, right, _FREE), "", place))
        return len(self._entries) - 1

    def pieces(self) -> Iterator[bytes]:
        sectors, small_table = self._large, self._small.table.tobytes()
        small_start = sectors.add(small_table, b"\xff")
        directory = sectors.add(b"".join(self._entries))
        # The allocation table also lists its own sectors, and those of the list of them.
        used = len(sectors.table)
        tables = lists = 0
        while tables * _LINKS < used + tables + lists:
            tables += 1
            lists = -(-max(tables - _LISTED_IN_HEADER, 0) // (_LINKS - 1))
        sectors.table.extend([_TABLE] * tables + [_TABLE_LIST] * lists)
        listed = array.array("I", range(used, used + tables))
        header = _HEADER.pack(
            *(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0x3E, 3, 0xFFFE, 9, 6, tables, directory, 0),
            *(_MINI_CUTOFF, small_start, -(-len(small_table) // _SECTOR)),
            *(used + tables if lists else _END, lists),
        )
        yield (header + listed[:_LISTED_IN_HEADER].tobytes()).ljust(_SECTOR, b"\xff")
        yield from sectors.pieces
        yield sectors.table.tobytes().ljust(tables * _SECTOR, b"\xff")
        for number in range(1, lists + 1):
            start = _LISTED_IN_HEADER + (number - 1) * (_LINKS - 1)
            yield listed[start : start + _LINKS - 1].tobytes().ljust(_SECTOR - 4, b"\xff")
            yield struct.pack("<I", used + tables + number if number < lists else _END)


def _entry(
    name: str, kind: int, links: tuple[int, int, int], class_id: str, place: tuple[int, int]
) -> bytes:
    label = name.encode("utf-16-le", "replace")[:62] + b"\0\0"
    digits = bytes.fromhex(class_id.replace("-", ""))
    packed_id = digits[3::-1] + digits[5:3:-1] + digits[7:5:-1] + digits[8:]
    return _ENTRY.pack(label, len(label), kind, 1, *links, packed_id, *place)
