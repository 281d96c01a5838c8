"""Pages that were read before, by document, image, layout mode, page and reader."""

import json
import logging
import sqlite3
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from sandboxx.files import database
from sandboxx.model.errors import OutputError
from sandboxx.model.result import slices
from sandboxx.pipeline.assemble import Draft
from sandboxx.protocol.records import PageText, Remark

Key = tuple[str, str]  # the document's SHA-256 and the image's name

FILE_NAME = "pages.sqlite3"
# Text is compressed, which also gives it a checksum.
FORMAT = database.Format(
    "cache",
    application_id=0x53425843,
    version=1,
    schema="""
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, image TEXT NOT NULL, layout INTEGER NOT NULL,
        format TEXT NOT NULL, page_count INTEGER NOT NULL, warnings TEXT NOT NULL,
        used REAL NOT NULL, UNIQUE (sha256, image, layout));
    CREATE INDEX documents_by_use ON documents (used);
    CREATE TABLE pages (
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, number INTEGER NOT NULL,
        reader TEXT NOT NULL, rescued INTEGER NOT NULL, label TEXT, warnings TEXT NOT NULL,
        text BLOB NOT NULL, UNIQUE (document, number, reader))
    """,
)
_MOST_AT_ONCE = 32 << 20  # SQLite makes two more copies of a row as it writes it
_DAMAGE = (sqlite3.Error, OSError, zlib.error, ValueError, TypeError)

log = logging.getLogger("sandboxx")


class Cache:
    """Safe across threads and processes. Trouble with it costs one warning and no document."""

    def __init__(self, folder: Path, size: int) -> None:
        self.path = folder / FILE_NAME
        self._size = size
        self._lock = threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._warned = False

    def load(self, key: Key, draft: Draft, wants_layout: Callable[[], bool]) -> None:
        """Fill the draft. `wants_layout` is asked once the draft has a format and a page count."""
        try:
            with self._transaction() as db:
                _load(db, key, draft, wants_layout)
        except _DAMAGE as error:
            draft.format, draft.page_count, draft.layout = None, None, False
            draft.pages, draft.remarks = {}, []
            self._warn(error)

    def store(self, key: Key, draft: Draft) -> None:
        if not (rows := _rows(draft, min(self._size // 2, _MOST_AT_ONCE))):
            return
        try:
            with self._transaction() as db:
                (document,) = db.execute(
                    """INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT
                    (sha256, image, layout) DO UPDATE SET page_count = excluded.page_count,
                    warnings = excluded.warnings, used = excluded.used RETURNING id""",
                    (
                        *(*key, draft.layout, draft.format, draft.page_count),
                        *(json.dumps(draft.remarks), time.time()),
                    ),
                ).fetchone()
                db.executemany(
                    "INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)",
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


def _load(db: sqlite3.Connection, key: Key, draft: Draft, wants_layout: Callable[[], bool]) -> None:
    query = "SELECT id, layout, format, page_count, warnings FROM documents"
    modes = db.execute(f"{query} WHERE sha256 = ? AND image = ?", key).fetchall()
    for document, layout, draft.format, draft.page_count, warnings in modes:
        draft.layout = wants_layout()
        if layout != draft.layout:
            continue
        db.execute("UPDATE documents SET used = ? WHERE id = ?", (time.time(), document))
        draft.remarks = list(_remarks(warnings))
        for number in draft.needed():
            row = db.execute(
                """SELECT label, reader, text, warnings, rescued FROM pages
                WHERE document = ? AND number = ? ORDER BY rescued""",
                (document, number),
            ).fetchone()
            if row:
                label, reader, packed, remarks, rescued = row
                text, reader = zlib.decompress(packed).decode(), sys.intern(reader)
                draft.pages[number] = PageText(
                    number, label, reader, text, _remarks(remarks), False, bool(rescued), True
                )
        return


def _rows(draft: Draft, room: int) -> list[tuple[object, ...]]:
    """The pages to store; none if they need more room, so that no document evicts all others."""
    rows: list[tuple[object, ...]] = []
    for page in draft.pages.values():
        if not page.stored and not page.cut and (page.text or not page.rescued):
            remarks, packed = json.dumps(page.remarks), _pack(page.text)
            room -= len(remarks) + len(packed) + len((page.label or "").encode())
            if room < 0:
                return []
            rows.append((page.number, page.reader, page.rescued, page.label, remarks, packed))
    return rows


def _pack(text: str) -> bytearray:
    """In slices, so that a long page is not held twice."""
    packer, packed = zlib.compressobj(1), bytearray()
    for piece in slices(text):
        packed += packer.compress(piece.encode())
    packed += packer.flush()
    return packed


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
