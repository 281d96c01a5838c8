"""The index file: its format, its place, and opening it."""

import fcntl
import logging
import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sandboxx.files import database
from sandboxx.model.errors import InputError, OutputError

STATES = ("read", "unreadable", "failed", "error", "pending")
MOST_FAILURES = 3

# All that holds the documents' text. `words` has a row for each file, with the file's id. Its body
# has a line of terms for each passage, which leads from a match to the text around it.
TEXT_TABLES = {
    "passages": """CREATE TABLE passages (
        file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, position INTEGER NOT NULL,
        page INTEGER NOT NULL, label TEXT, text TEXT NOT NULL, UNIQUE (file, position))""",
    # The lists for short prefixes only make searches faster: an index without them works too.
    "words": "CREATE VIRTUAL TABLE words USING fts5 (name, body, tokenize=ascii, prefix='1 2')",
}
# The file's times are nanoseconds, as text since they can pass 64 bits.
FORMAT = database.Format(
    "index",
    application_id=0x53425849,
    version=1,
    schema=f"""
    CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
    INSERT INTO settings VALUES ('documents', 1), ('erasing', 0);
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE,
        size INTEGER, mtime TEXT, ctime TEXT, sha256 TEXT,
        state TEXT NOT NULL DEFAULT 'pending', reason TEXT, message TEXT,
        failures INTEGER NOT NULL DEFAULT 0, readers TEXT,
        format TEXT, cut_at INTEGER, warnings TEXT);
    {";".join(TEXT_TABLES.values())}
    """,
)
_LOCK = "-lock"
_SMALLEST_DATABASE = 512
_NOT_AN_INDEX = "it is not a sandboxx index"

log = logging.getLogger("sandboxx")


def locate(given: str | None) -> Path:
    if not given:
        data = os.environ.get("XDG_DATA_HOME", "")
        given = f"{data if os.path.isabs(data) else '~/.local/share'}/sandboxx/index.sqlite3"
    return Path(os.path.realpath(os.path.expanduser(given)))


def own_files(path: Path) -> set[str]:
    return {f"{path}{suffix}" for suffix in ("", "-wal", "-shm", "-journal", _LOCK)}


def setting(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()[0])


def _has_content(path: Path) -> bool:
    """Refuses what SQLite would hang on, or would take for an empty database and overwrite."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return False
    if not stat.S_ISREG(status.st_mode) or 0 < status.st_size < _SMALLEST_DATABASE:
        raise database.ForeignDatabase(_NOT_AN_INDEX)
    return status.st_size > 0


def _complaint(path: Path, error: Exception) -> str:
    cause = getattr(error, "strerror", None) or error
    name = getattr(error, "sqlite_errorname", "")
    advice = "check the path, its permissions and the disk"
    if name == "SQLITE_NOTADB":
        cause, advice = _NOT_AN_INDEX, "name another file with --db"
    elif isinstance(error, database.ForeignDatabase):
        advice = "name another file with --db"
    elif name.startswith("SQLITE_CORRUPT"):
        advice = "delete it, and run `sandboxx index` again"
    elif name.startswith("SQLITE_BUSY"):
        advice = "close the program that has it open"
    return f"the index {path} cannot be used: {cause}; {advice}"


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One moment's view of an index that exists. It does not wait for a writer."""
    missing = InputError(
        f"there is no index at {path}; make one with `sandboxx index DIR`, or name it with --db"
    )
    try:
        if not _has_content(path):
            raise missing
        # Opened read-only, SQLite would leave its journal files behind.
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as db:
            db.executescript("PRAGMA query_only = ON; BEGIN")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise missing
            query = "SELECT * FROM pragma_application_id, pragma_user_version"
            application, version = db.execute(query).fetchone()
            if application != FORMAT.application_id:
                raise database.ForeignDatabase(_NOT_AN_INDEX)
            if version != FORMAT.version:
                raise database.ForeignDatabase("a later release of sandboxx wrote it")
            db.row_factory = sqlite3.Row
            yield db
    except (sqlite3.Error, OSError) as error:
        raise InputError(_complaint(path, error)) from None


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """The index, created if need be, once no other run is writing to it."""
    try:
        if not _has_content(path):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with (
            closing(database.connect(path, FORMAT)) as db,
            open(os.open(f"{path}{_LOCK}", os.O_CREAT | os.O_RDWR, 0o600), "rb") as lock,
        ):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                log.warning("another run is writing to %s; waiting for it to end", path)
                fcntl.flock(lock, fcntl.LOCK_EX)
            db.row_factory = sqlite3.Row
            yield db
    except (sqlite3.Error, OSError) as error:
        raise OutputError(_complaint(path, error)) from None
