"""Every change to an index. The caller decides which changes share a transaction."""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sandboxx.files.stamp import Stamp
from sandboxx.index import schema, spellings, store, words
from sandboxx.model.errors import OutputError
from sandboxx.model.result import FAILURES, Child, Result

_PASSAGE = 900  # characters, roughly; a snippet is made from a few passages, however long the page
_TERM_START = re.compile(rf"(?<=[\s,;/])(?<!-\n)\w|(?=\w)[{words.UNSPACED}\uac00-\ud7a3]")
_AT_OR_BELOW = "path = ? OR path > ? AND path < ?"


def passages(text: str) -> Iterator[str]:
    """The text in pieces, cut where a term starts."""
    start = 0
    while start < len(text):
        cut = _TERM_START.search(text, start + _PASSAGE, start + 2 * _PASSAGE)
        end = cut.start() if cut else start + 2 * _PASSAGE
        yield text[start:end]
        start = end


def _passages_of(result: Result) -> Iterator[tuple[int, str | None, str, int | None]]:
    """Each with its page, its label and its child."""
    files: list[tuple[int | None, Result | Child]] = [(None, result), *enumerate(result.children)]
    for index, file in files:
        if isinstance(file, Child) and file.name:
            yield 0, None, file.name, index
        for page in file.pages:
            for text in passages(result.text[page.start : page.end]):
                yield page.number, page.label, text, index


def _went_wrong(file: Result | Child) -> bool:
    failed = any(attempt.outcome in FAILURES for attempt in file.attempts)
    rescued = any(notice.code == "recovered" for notice in file.warnings)
    return file.status == "failed" or (file.status == "ok" and (failed or rescued))


def _bounds(path: str) -> tuple[bytes, bytes, bytes]:
    stem = os.fsencode(path.rstrip("/"))
    return stem, stem + b"/", stem + b"0"  # "0" follows "/"


class Catalog:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def below(self, folder: str) -> dict[str, sqlite3.Row]:
        rows = self._db.execute(f"SELECT * FROM files WHERE {_AT_OR_BELOW}", _bounds(folder))
        return {os.fsdecode(row["path"]): row for row in rows}

    def roots_below(self, folder: str) -> set[str]:
        """Folders that were named in a run, or at which a disk was mounted."""
        rows = self._db.execute(f"SELECT path FROM roots WHERE {_AT_OR_BELOW}", _bounds(folder))
        return {os.fsdecode(path) for (path,) in rows}

    def add_roots(self, folders: Iterable[str]) -> None:
        rows = ((os.fsencode(folder),) for folder in folders)
        self._db.executemany("INSERT OR IGNORE INTO roots VALUES (?)", rows)

    def forget(self, path: str) -> int:
        """Drop a file, or a folder with all below it. Returns how many files that were."""
        with self.transaction():
            for row in (rows := self.below(path).values()):
                self.drop(row["id"])
            self._db.execute(f"DELETE FROM roots WHERE {_AT_OR_BELOW}", _bounds(path))
        return len(rows)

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
        """Store what came of reading a file.

        Returns the number of runs in a row in which it, or a part of it, has failed.
        """
        if result.status == "error":  # which says nothing about its content
            self._update(file, state="error", reason=result.reason, message=result.message)
            return 0
        row = self._db.execute("SELECT * FROM files WHERE id = ?", (file,)).fetchone()
        tree: list[Result | Child] = [result, *result.children]
        failures: int = row["failures"] + 1 if any(map(_went_wrong, tree)) else 0
        self._update(file, **stamp._asdict(), failures=failures, readers=readers)
        read, same = result.status == "ok", result.sha256 in (None, row["sha256"])
        if not read and same and row["state"] == "read":
            return failures  # a try for a better text does not cost the one that there is
        codes = list(dict.fromkeys(notice.code for one in tree for notice in one.warnings))
        self._update(
            file,
            sha256=result.sha256,
            state="read" if read else result.status,
            reason=result.reason,
            message=result.message,
            format=result.format,
            cut_at=max_text if read and result.truncated else None,
            warnings=json.dumps(codes) if read and codes else None,
        )
        self._replace_text(file, row["path"], result if read else Result(status=result.status))
        return failures

    def _replace_text(self, file: int, path: bytes, result: Result) -> None:
        for table in ("passages", "children", "spellings"):
            self._db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
        rows = list(_passages_of(result))
        self._db.executemany(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)",
            ((file, position, *row) for position, row in enumerate(rows)),
        )
        self._db.executemany(
            "INSERT INTO children VALUES (?, ?, ?, ?, ?, ?)",
            (
                (file, index, child.parent, child.name, child.metadata.get("title"), child.format)
                for index, child in enumerate(result.children)
            ),
        )
        self._add_spellings(file, spellings.of_name(schema.name_in(path)))
        self._add_spellings(file, (word for _, _, text, _ in rows for word in spellings.of(text)))
        body = "\n".join(words.terms(text) for _, _, text, _ in rows)
        self._db.execute("UPDATE words SET body = ? WHERE rowid = ?", (body, file))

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
            for table, definition in schema.TEXT_TABLES.items():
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
        name = schema.name_in(path)
        query = "INSERT INTO words (rowid, name, body) VALUES (?, ?, '')"
        self._db.execute(query, (file, words.terms(name)))
        self._add_spellings(file, spellings.of_name(name))

    def _add_spellings(self, file: int, found: Iterable[str]) -> None:
        rows = ((file, word) for word in found)
        self._db.executemany("INSERT OR IGNORE INTO spellings VALUES (?, ?)", rows)

    def _set(self, name: str, value: bool) -> None:
        self._db.execute("UPDATE settings SET value = ? WHERE name = ?", (value, name))

    def _update(self, file: int, **values: object) -> None:
        columns = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(f"UPDATE files SET {columns} WHERE id = ?", (*values.values(), file))
