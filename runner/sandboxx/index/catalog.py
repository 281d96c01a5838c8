"""Every change to an index. The caller decides which changes share a transaction."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sandboxx.index import store, words
from sandboxx.model.errors import OutputError
from sandboxx.model.result import Result

_PASSAGE = 900  # characters, roughly; a snippet is made from a few passages, however long the page
_TERM_START = re.compile(rf"(?<=[\s,;/])\w|(?=\w)[{words.UNSPACED}\uac00-\ud7a3]")
_COARSEST_CLOCK_NS = 2 * 10**9  # FAT's


class Stamp(NamedTuple):
    """A file as it was before it was read. A change from then on gives another stamp.

    `ctime` is None for a file so fresh that it could change again within one tick of its clock.
    """

    size: int | None = None
    mtime: str | None = None
    ctime: str | None = None

    @classmethod
    def of(cls, path: str) -> "Stamp":
        now = time.time_ns()
        try:
            status = os.lstat(path)
        except OSError:
            return cls()
        settled = now - status.st_ctime_ns > _COARSEST_CLOCK_NS
        ctime = str(status.st_ctime_ns) if settled else None
        return cls(status.st_size, str(status.st_mtime_ns), ctime)


def passages(text: str) -> Iterator[str]:
    """The text in pieces, cut where a term starts."""
    start = 0
    while start < len(text):
        cut = _TERM_START.search(text, start + _PASSAGE, start + 2 * _PASSAGE)
        end = cut.start() if cut else start + 2 * _PASSAGE
        yield text[start:end]
        start = end


class Catalog:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def below(self, folder: str) -> dict[str, sqlite3.Row]:
        stem = os.fsencode(folder.rstrip("/"))
        query = "SELECT * FROM files WHERE path > ? AND path < ?"
        rows = self._db.execute(query, (stem + b"/", stem + b"0"))  # "0" follows "/"
        return {os.fsdecode(row["path"]): row for row in rows}

    def add(self, path: str) -> int:
        name = os.fsencode(path)
        query = "INSERT INTO files (path) VALUES (?) RETURNING id"
        file: int = self._db.execute(query, (name,)).fetchall()[0][0]
        self._add_name(file, name)
        return file

    def drop(self, file: int) -> None:
        self._db.execute("DELETE FROM words WHERE rowid = ?", (file,))
        self._db.execute("DELETE FROM files WHERE id = ?", (file,))

    def reset(self, file: int) -> None:
        """Make it pending. Its old text is found until there is a new one."""
        self._update(file, state="pending", reason=None, message=None, failures=0)

    def restamp(self, file: int, stamp: Stamp) -> None:
        self._update(file, **stamp._asdict())

    def record(self, file: int, stamp: Stamp, result: Result, readers: str, max_text: int) -> int:
        """Store what came of reading a file. Returns the number of runs in which it has failed."""
        self._update(file, reason=result.reason, message=result.message)
        if result.status == "error":  # which says nothing about its content
            self._update(file, state="error")
            return 0
        query = "SELECT failures + 1 FROM files WHERE id = ?"
        failures: int = self._db.execute(query, (file,)).fetchone()[0] if result.retryable else 0
        codes = list(dict.fromkeys(notice.code for notice in result.warnings))
        read = result.status == "ok"
        self._update(
            file,
            **stamp._asdict(),
            sha256=result.sha256,
            state="read" if read else result.status,
            failures=failures,
            readers=readers,
            format=result.format,
            cut_at=max_text if read and result.truncated else None,
            warnings=json.dumps(codes) if read and codes else None,
        )
        rows = [
            (page.number, page.label, text)
            for page in (result.pages if read else ())
            for text in passages(result.text[page.start : page.end])
        ]
        self._db.execute("DELETE FROM passages WHERE file = ?", (file,))
        self._db.executemany(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?)",
            ((file, position, *row) for position, row in enumerate(rows)),
        )
        body = "\n".join(words.terms(text) for _, _, text in rows)
        self._db.execute("UPDATE words SET body = ? WHERE rowid = ?", (body, file))
        return failures

    def switch_documents(self, on: bool | None) -> bool:
        """Settle the setting, with None for "as it was", and finish any erasing that is owed."""
        was_on = store.setting(self._db, "documents")
        if on is not None and on != was_on:
            with self.transaction():
                self._set("documents", on)
                if not on:
                    self._set("erasing", True)
        if store.setting(self._db, "erasing"):
            self._erase()
        return was_on if on is None else on

    def _erase(self) -> None:
        with self.transaction():
            for table, definition in store.TEXT_TABLES.items():
                self._db.execute(f"DROP TABLE {table}")  # FTS5 keeps the terms of deleted rows
                self._db.execute(definition)
            self._db.execute("UPDATE files SET state = 'pending' WHERE state = 'read'")
            self._db.execute("UPDATE files SET cut_at = NULL, warnings = NULL")
            for file, path in self._db.execute("SELECT id, path FROM files"):
                self._add_name(file, path)
        self._db.execute("VACUUM")
        if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise OutputError(
                "the texts are still in the index's file, because another program is reading it;"
                " close that, and run this again"
            )
        self._set("erasing", False)

    def _add_name(self, file: int, path: bytes) -> None:
        name = words.terms(os.path.basename(path).decode(errors="replace"))
        self._db.execute("INSERT INTO words (rowid, name, body) VALUES (?, ?, '')", (file, name))

    def _set(self, name: str, value: bool) -> None:
        self._db.execute("UPDATE settings SET value = ? WHERE name = ?", (value, name))

    def _update(self, file: int, **values: object) -> None:
        columns = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(f"UPDATE files SET {columns} WHERE id = ?", (*values.values(), file))
