"""Opening an SQLite file that is private to its owner and carries a format version."""

import fcntl
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_BUSY_SECONDS = 30

log = logging.getLogger("sandboxx")


class ForeignDatabase(sqlite3.Error):
    """The file is sound, but not ours to read or change."""


@dataclass(frozen=True)
class Format:
    """`migrations` has a script for each earlier version, which brings it to the next.

    Those scripts may call the `functions`, each with one argument.
    """

    name: str
    application_id: int
    version: int
    schema: str
    migrations: Mapping[int, str] = field(default_factory=dict)
    functions: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)

    def add_functions(self, db: sqlite3.Connection) -> None:
        for name, function in self.functions.items():
            db.create_function(name, 1, function, deterministic=True)


def files_of(path: Path) -> set[str]:
    return {f"{path}{suffix}" for suffix in ("", "-wal", "-shm", "-journal")}


def connect(path: Path, form: Format, *, alone: bool = False) -> sqlite3.Connection:
    """Open the file, or create it. The connection starts no transaction by itself.

    SQLite gives the journal files the mode of the database. With `alone`, the caller keeps all
    others away, and SQLite does without locks and shared memory, which network disks may lack.
    """
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # two that create it at once would not wait in SQLite
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        uri = path.absolute().as_uri() + "?vfs=unix-none" * alone
        db = sqlite3.connect(
            uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            if alone:
                db.execute("PRAGMA locking_mode = EXCLUSIVE")
            form.add_functions(db)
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


@contextmanager
def only_writer(lock_file: Path, guarded: Path) -> Iterator[None]:
    """Waits until no other run is writing to `guarded`."""
    with open(os.open(lock_file, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600), "rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.warning("another run is writing to %s; waiting for it to end", guarded)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
