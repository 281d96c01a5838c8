"""The index file: its place, and opening it."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sandboxx.files import database
from sandboxx.index.schema import FORMAT, VIEWS
from sandboxx.model.errors import InputError, OutputError

STATES = ("read", "unreadable", "failed", "error", "pending")
MOST_FAILURES = 3
_LOCK = "-lock"
_SMALLEST_DATABASE = 512
_NOT_AN_INDEX = "it is not a sandboxx index"


def locate(given: str | None) -> Path:
    if not given:
        data = os.environ.get("XDG_DATA_HOME", "")
        given = f"{data if os.path.isabs(data) else '~/.local/share'}/sandboxx/index.sqlite3"
    return Path(os.path.realpath(os.path.expanduser(given)))


def own_files(path: Path) -> set[str]:
    return database.files_of(path) | {f"{path}{_LOCK}"}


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


def _open(path: Path, how: str, *first: str) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.as_uri()}?{how}", uri=True)
    try:
        db.executescript(";".join((*first, "PRAGMA temp_store = MEMORY", "BEGIN")))
        db.execute("SELECT 1 FROM sqlite_master").fetchall()
    except BaseException:
        db.close()
        raise
    return db


def _open_to_read(path: Path) -> sqlite3.Connection:
    """Readers share a file of SQLite's with the writer. Where that cannot be made, none writes."""
    if os.access(path, os.W_OK) or os.path.exists(f"{path}-shm"):
        with suppress(sqlite3.OperationalError):
            return _open(path, "mode=rw")  # read-only, SQLite would leave its journal files behind
    if os.path.exists(journal := f"{path}-wal") and os.path.getsize(journal):  # of a killed run
        return _open(path, "mode=ro&vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE")
    return _open(path, "immutable=1")


def no_index(path: Path) -> InputError:
    return InputError(
        f"there is no index at {path}; make one with `sandboxx index DIR`, or name it with --db"
    )


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One moment's view of an index that exists. It needs no write, and waits for no writer."""
    try:
        if not _has_content(path):
            raise no_index(path)
        with closing(_open_to_read(path)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise no_index(path)
            query = "SELECT * FROM pragma_application_id, pragma_user_version"
            application, version = db.execute(query).fetchone()
            if application != FORMAT.application_id:
                raise database.ForeignDatabase(_NOT_AN_INDEX)
            if version != FORMAT.version and version not in VIEWS:
                raise database.ForeignDatabase("a later release of sandboxx wrote it")
            FORMAT.add_functions(db)
            for view in VIEWS.get(version, ()):
                db.execute(view)
            db.execute("PRAGMA query_only = ON")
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
            database.only_writer(Path(f"{path}{_LOCK}"), path),
        ):
            db.row_factory = sqlite3.Row
            yield db
    except (sqlite3.Error, OSError) as error:
        raise OutputError(_complaint(path, error)) from None
