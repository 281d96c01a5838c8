"""Pages that were read before, by document, image, layout mode, page and reader."""

import codecs
import json
import logging
import sqlite3
import sys
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path

from sandboxx.files import database
from sandboxx.files.spool import Spool
from sandboxx.model.content import Attachment, Details, Extent, PageText, Remark, merged_active
from sandboxx.model.errors import OutputError
from sandboxx.model.result import Active
from sandboxx_guest.shared import formats, marks

Key = tuple[str, str]  # the document's SHA-256 and the image's name, with any unusual options

FILE_NAME = "pages.sqlite3"
# Text is compressed, which also gives it a checksum.
FORMAT = database.Format(
    "cache",
    application_id=0x53425843,
    version=2,
    schema="""
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, image TEXT NOT NULL, layout INTEGER NOT NULL,
        format TEXT NOT NULL, page_count INTEGER NOT NULL, warnings TEXT NOT NULL,
        used REAL NOT NULL, details TEXT, UNIQUE (sha256, image, layout));
    CREATE INDEX documents_by_use ON documents (used);
    CREATE TABLE pages (
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, number INTEGER NOT NULL,
        reader TEXT NOT NULL, rescued INTEGER NOT NULL, label TEXT, warnings TEXT NOT NULL,
        text BLOB NOT NULL, marks BLOB, targets BLOB, UNIQUE (document, number, reader))
    """,
    migrations={
        # Version 1 knew of no details, so its documents have none to read.
        1: """
        ALTER TABLE documents ADD details TEXT; UPDATE documents SET details = '{}';
        ALTER TABLE pages ADD marks BLOB; ALTER TABLE pages ADD targets BLOB
        """
    },
)
_MOST_AT_ONCE = 32 << 20  # SQLite makes two more copies of a row as it writes it
_DAMAGE = (sqlite3.Error, OSError, zlib.error, ValueError, TypeError, KeyError)
_PIECE = (1 << 18) // marks.MARK.size * marks.MARK.size

log = logging.getLogger("sandboxx")


@dataclass(frozen=True)
class Entry:
    """A stored file, but for its pages."""

    format: str
    page_count: int
    layout: bool
    remarks: Sequence[Remark]
    details: Details | None = None
    refusal: tuple[str, str] | None = None  # a reason and a message
    key: Key = ("", "")
    row: int = 0


class Cache:
    """Safe across threads and processes. Trouble with it costs one warning and no document."""

    def __init__(self, folder: Path, size: int) -> None:
        self.path = folder / FILE_NAME
        self._size = size
        self._lock = threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._warned = False

    def entries(self, key: Key) -> list[Entry]:
        """One for each layout mode in which the file was read."""
        try:
            with self._transaction() as db:
                rows = db.execute(
                    """UPDATE documents SET used = ? WHERE sha256 = ? AND image = ?
                    RETURNING id, layout, format, page_count, warnings, details""",
                    (time.time(), *key),
                ).fetchall()
            return [_entry(key, *row) for row in rows]
        except _DAMAGE as error:
            self._warn(error)
            return []

    def load_pages(
        self, entry: Entry, numbers: Iterable[int], pages: dict[int, PageText], spool: Spool
    ) -> bool:
        """False if the entry is damaged or gone. `numbers` may look at `pages` as they come."""
        try:
            with self._transaction() as db:
                # A row's id may have gone to another document since.
                known = "SELECT 1 FROM documents WHERE id = ? AND sha256 = ? AND image = ?"
                if not db.execute(known, (entry.row, *entry.key)).fetchone():
                    return False
                for number in numbers:
                    row = db.execute(
                        """SELECT label, reader, warnings, text, marks, targets FROM pages
                        WHERE document = ? AND number = ? AND NOT rescued ORDER BY reader != ?""",
                        (entry.row, number, formats.OCR_READER),
                    ).fetchone()
                    if row:
                        pages[number] = _page(number, spool, *row)
        except _DAMAGE as error:
            self._warn(error)
            return False
        return True

    def store(self, key: Key, entry: Entry, pages: Iterable[PageText], spool: Spool) -> None:
        rows = _rows(pages, spool, min(self._size // 2, _MOST_AT_ONCE) - len(_details(entry) or ""))
        if rows is None:
            return
        try:
            with self._transaction() as db:
                details = _details(_with_stored_active(db, key, entry))
                (document,) = db.execute(
                    """INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT
                    (sha256, image, layout) DO UPDATE SET page_count = excluded.page_count,
                    warnings = excluded.warnings, used = excluded.used,
                    details = coalesce(excluded.details, details) RETURNING id""",
                    (
                        *(*key, entry.layout, entry.format, entry.page_count),
                        *(json.dumps(entry.remarks), time.time(), details),
                    ),
                ).fetchone()
                db.executemany(
                    "INSERT OR REPLACE INTO pages VALUES (?, ?, ?, 0, ?, ?, ?, ?, ?)",
                    ((document, *row) for row in rows),
                )
                oldest = "DELETE FROM documents WHERE used = (SELECT min(used) FROM documents)"
                while _bytes_in_use(db) > self._size and db.execute(oldest).rowcount:
                    pass
        except _DAMAGE as error:
            self._warn(error)

    def info(self) -> dict[str, int]:
        counts = {"documents": 0, "pages": 0, "bytes": 0}
        try:
            if self.path.exists():
                with self._transaction() as db:
                    query = "SELECT count(DISTINCT sha256) FROM documents"
                    counts["documents"] = db.execute(query).fetchone()[0]
                    counts["pages"] = db.execute("SELECT count(*) FROM pages").fetchone()[0]
                    counts["bytes"] = _bytes_in_use(db)
        except _DAMAGE as error:
            raise OutputError(self._complaint(error)) from None
        return counts

    def clear(self) -> None:
        """Overwrite and drop every page. A file that cannot be opened is deleted."""
        try:
            try:
                if self.path.exists():
                    with self._transaction() as db:
                        db.execute("DELETE FROM documents")
                    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.Error:
                self.close()
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        except OSError as error:
            raise OutputError(self._complaint(error)) from None

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            if self._db is None:
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._db = database.connect(self.path, FORMAT)
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")  # a hit writes too: the time of its use
                yield self._db

    def _complaint(self, error: Exception) -> str:
        cause = getattr(error, "strerror", None) or error
        advice = "check the folder" if isinstance(error, OSError) else "run `sandboxx cache clear`"
        return f"the cache {self.path} cannot be used: {cause}; {advice}"

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            log.warning("%s", self._complaint(error))


def _entry(
    key: Key, row: int, layout: int, name: str, page_count: int, warnings: str, details: str | None
) -> Entry:
    entry = Entry(name, page_count, bool(layout), _remarks(warnings), key=key, row=row)
    if details is None:
        return entry
    stored = json.loads(details)
    found = Details(
        stored.get("metadata", {}),
        [Active(**item) for item in stored.get("active", ())],
        [Attachment(**item) for item in stored.get("children", ())],
        unpacked=stored.get("unpacked", 0),
    )
    refusal = stored.get("refusal")
    return replace(entry, details=found, refusal=refusal and (refusal[0], refusal[1]))


def _with_stored_active(db: sqlite3.Connection, key: Key, entry: Entry) -> Entry:
    """Another process may have stored other pages since this entry was loaded."""
    query = """SELECT json_extract(details, '$.active') FROM documents
        WHERE sha256 = ? AND image = ? AND layout = ?"""
    (stored,) = db.execute(query, (*key, entry.layout)).fetchone() or (None,)
    if not (entry.details and stored):
        return entry
    active = merged_active([Active(**item) for item in json.loads(stored)], entry.details.active)
    return replace(entry, details=replace(entry.details, active=active))


def _details(entry: Entry) -> str | None:
    if not (entry.details or entry.refusal):
        return None
    return json.dumps(asdict(entry.details or Details()) | {"refusal": entry.refusal})


def _page(
    number: int, spool: Spool, label: str | None, reader: str, remarks: str, *packed: bytes | None
) -> PageText:
    page = PageText(number, label, sys.intern(reader), remarks=_remarks(remarks), stored=True)
    decoder = codecs.getincrementaldecoder("utf-8")()
    for piece in _unpack(packed[0]):
        text = decoder.decode(piece)
        page.length += len(text)
        page.text += (spool.keep(text.encode()),)
    page.marks = tuple(map(spool.keep, _unpack(packed[1])))
    page.targets = (spool.keep(b"".join(_unpack(packed[2]))),) if packed[2] else ()
    return page


def _rows(pages: Iterable[PageText], spool: Spool, room: int) -> list[tuple[object, ...]] | None:
    """None if they need more room, so that no document evicts all others."""
    rows: list[tuple[object, ...]] = []
    for page in pages:
        remarks = json.dumps(page.remarks)
        packed = [_pack(extents, spool, room) for extents in (page.text, page.marks, page.targets)]
        room -= len(remarks) + sum(map(len, packed)) + len((page.label or "").encode())
        if room < 0:
            return None
        rows.append((page.number, page.reader, page.label, remarks, *packed))
    return rows if room >= 0 else None


def _pack(extents: Sequence[Extent], spool: Spool, room: int) -> bytearray:
    packer, packed = zlib.compressobj(1), bytearray()
    for extent in extents:
        if len(packed) <= room:
            packed += packer.compress(spool.read(extent))
    return packed + packer.flush() if extents else packed


def _unpack(packed: bytes | None) -> Iterator[bytes]:
    """In pieces of whole marks, so that a long page is never in memory."""
    unpacker = zlib.decompressobj()
    while packed and not unpacker.eof:
        piece = unpacker.decompress(packed, _PIECE)
        packed = unpacker.unconsumed_tail
        while not packed and not unpacker.eof and len(piece) == _PIECE:
            yield piece
            piece = unpacker.decompress(b"", _PIECE)
        if not packed and not unpacker.eof:
            raise zlib.error("a page is cut off")
        if piece:
            yield piece


def _remarks(stored: str) -> tuple[Remark, ...]:
    return tuple(_remark(code, message) for code, message in json.loads(stored))


@lru_cache(1024)
def _remark(code: str, message: str) -> Remark:
    """One copy for all pages."""
    return code, message


def _bytes_in_use(db: sqlite3.Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(db.execute(query).fetchone()[0])
