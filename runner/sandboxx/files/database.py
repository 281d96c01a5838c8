"""Opening an SQLite file that is private to its owner and carries a format version."""

import fcntl
import os
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

_BUSY_SECONDS = 30


class ForeignDatabase(sqlite3.Error):
    """The file is sound, but not ours to read or change."""


@dataclass(frozen=True)
class Format:
    """`migrations` has a script for each earlier version, which brings it to the next."""

    name: str
    application_id: int
    version: int
    schema: str
    migrations: Mapping[int, str] = field(default_factory=dict)


def connect(path: Path, form: Format) -> sqlite3.Connection:
    """Open the file, or create it. The connection starts no transaction by itself.

    SQLite gives the journal files the mode of the database.
    """
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # two that create it at once would not wait in SQLite
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        db = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            _set_up(db, path, form)
        except BaseException:
            db.close()
            raise
        return db
    finally:
        os.close(folder)


def _set_up(db: sqlite3.Connection, path: Path, form: Format) -> None:
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        path.chmod(0o600)
        db.executescript(
            f"""PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
            BEGIN IMMEDIATE; {form.schema};
            PRAGMA application_id = {form.application_id}; PRAGMA user_version = {form.version};
            COMMIT"""
        )
    if db.execute("PRAGMA application_id").fetchone()[0] != form.application_id:
        raise ForeignDatabase(f"it is not a sandboxx {form.name}")
    while (version := db.execute("PRAGMA user_version").fetchone()[0]) in form.migrations:
        script = form.migrations[version]
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version + 1}; COMMIT")
    if version != form.version:
        raise ForeignDatabase("a later release of sandboxx wrote it")
    db.executescript(
        "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON"
    )
