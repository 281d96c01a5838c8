"""The index's tables, and the way to them from each earlier version."""

import json
import os

from sandboxx.files import database
from sandboxx.index import spellings

_OF_A_FILE = "file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE"

# All that holds the documents' text. `words` has a row for each file, with the file's id. Its body
# has a line of terms for each passage, which leads from a match to the text around it.
TEXT_TABLES = {
    # A child's name is a passage on its page 0.
    "passages": f"""CREATE TABLE passages (
        {_OF_A_FILE}, position INTEGER NOT NULL, page INTEGER NOT NULL, label TEXT,
        text TEXT NOT NULL, child INTEGER, UNIQUE (file, position))""",
    # The lists for short prefixes only make searches faster: an index without them works too.
    "words": "CREATE VIRTUAL TABLE words USING fts5 (name, body, tokenize=ascii, prefix='1 2')",
    "spellings": f"""CREATE TABLE spellings (
        {_OF_A_FILE}, word TEXT NOT NULL, PRIMARY KEY (file, word)) WITHOUT ROWID""",
    "children": f"""CREATE TABLE children (
        {_OF_A_FILE}, child INTEGER NOT NULL, parent INTEGER, name TEXT, title TEXT, format TEXT,
        PRIMARY KEY (file, child)) WITHOUT ROWID""",
}
_ROOTS = "CREATE TABLE roots (path BLOB PRIMARY KEY) WITHOUT ROWID"
_SPELLINGS_FROM_THE_TEXT = """
    SELECT files.id AS file, value AS word FROM main.files, json_each(spellings_of_name(files.path))
    UNION ALL
    SELECT passages.file, value FROM main.passages, json_each(spellings_of(passages.text))"""

# For each earlier version, views through which a search sees it as the present one, with no write.
VIEWS = {
    1: (
        "CREATE TEMP VIEW passages AS SELECT *, NULL AS child FROM main.passages",
        f"CREATE TEMP VIEW spellings AS {_SPELLINGS_FROM_THE_TEXT}",
    )
}


def name_in(path: bytes) -> str:
    return os.path.basename(path).decode(errors="replace")


# The file's times are nanoseconds. They and the inode are text, since they can pass 63 bits.
FORMAT = database.Format(
    "index",
    application_id=0x53425849,
    version=2,
    schema=f"""
    CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
    INSERT INTO settings VALUES ('documents', 1), ('erasing', 0);
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE,
        size INTEGER, mtime TEXT, ctime TEXT, sha256 TEXT,
        state TEXT NOT NULL DEFAULT 'pending', reason TEXT, message TEXT,
        failures INTEGER NOT NULL DEFAULT 0, readers TEXT,
        format TEXT, cut_at INTEGER, warnings TEXT, inode TEXT);
    {_ROOTS};
    {";".join(TEXT_TABLES.values())}
    """,
    migrations={
        1: f"""
        ALTER TABLE files ADD inode TEXT; ALTER TABLE passages ADD child INTEGER;
        {_ROOTS}; {TEXT_TABLES["children"]}; {TEXT_TABLES["spellings"]};
        INSERT OR IGNORE INTO spellings {_SPELLINGS_FROM_THE_TEXT}
        """
    },
    functions={
        "spellings_of": lambda text: json.dumps(list(spellings.of(text))),
        "spellings_of_name": lambda path: json.dumps(list(spellings.of_name(name_in(path)))),
    },
)
