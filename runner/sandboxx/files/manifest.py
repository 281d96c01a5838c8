"""What a batch remembers of each text file below --out."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sandboxx.files import database
from sandboxx.files.stamp import Stamp
from sandboxx.files.text_names import OWN_FOLDER
from sandboxx.model.errors import OutputError

FORMAT = database.Format(
    "manifest",
    application_id=0x5342584D,
    version=1,
    schema="""
    CREATE TABLE texts (
        name BLOB PRIMARY KEY, source BLOB NOT NULL,
        size INTEGER, mtime TEXT, ctime TEXT, inode TEXT, sha256 TEXT,
        options TEXT, limits TEXT, readers TEXT, written TEXT) WITHOUT ROWID;
    CREATE INDEX unfinished ON texts (name) WHERE written IS NULL
    """,
)


class Entry(NamedTuple):
    source: Path
    stamp: Stamp
    sha256: str | None
    options: str | None = None  # that shaped the text; none if another try may give more of it
    limits: str | None = None  # under which part of the document was left; none if it is whole
    readers: str | None = None
    written: str | None = None  # the text file's size and time; none until its line is out too


class Manifest:
    """Entries by their text file's path below the folder. All methods raise OutputError.

    Only one is open on a folder at a time, and a second waits.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / OWN_FOLDER / "manifest.sqlite3"
        with self._errors(), ExitStack() as stack:
            self._path.parent.mkdir(exist_ok=True)
            if Path(os.path.realpath(self._path)) != self._path:
                raise database.ForeignDatabase("it is behind a symlink")
            stack.enter_context(database.only_writer(self._path.with_name("lock"), folder))
            self._db = stack.enter_context(
                closing(database.connect(self._path, FORMAT, alone=True))
            )
            self.is_empty = not self._db.execute("SELECT 1 FROM texts").fetchone()
            self.close = stack.pop_all().close

    def get(self, name: Path) -> Entry | None:
        with self._errors():
            query = "SELECT * FROM texts WHERE name = ?"
            row = self._db.execute(query, (os.fsencode(name),)).fetchone()
        return Entry(Path(os.fsdecode(row[1])), Stamp(*row[2:6]), *row[6:]) if row else None

    def put(self, name: Path, entry: Entry) -> None:
        source, stamp, *rest = entry
        values = os.fsencode(name), os.fsencode(source), *stamp, *rest
        with self._errors():
            self._db.execute(f"REPLACE INTO texts VALUES ({', '.join('?' * len(values))})", values)

    def remove(self, name: Path) -> None:
        with self._errors():
            self._db.execute("DELETE FROM texts WHERE name = ?", (os.fsencode(name),))

    def unfinished(self) -> list[Path]:
        with self._errors():
            rows = self._db.execute("SELECT name FROM texts WHERE written IS NULL")
            return [Path(os.fsdecode(name)) for (name,) in rows]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            spoilt = isinstance(error, database.ForeignDatabase) or getattr(
                error, "sqlite_errorname", ""
            ).startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            advice = "delete it, and all is read again" if spoilt else "check --out and the disk"
            raise OutputError(f"{self._path} cannot be used: {cause}; {advice}") from None
