import ctypes
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from sandboxx.index import query, reports, store
from support import commands, odf_builder

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2
# The real command, which kills itself as SQLite starts the n-th statement that holds some words.
KILLED = """
import os, sqlite3, sys
from sandboxx.__main__ import main

words, left = sys.argv.pop(1), int(sys.argv.pop(1))

def watch(statement):
    global left
    left -= words in statement
    if not left:
        os.kill(os.getpid(), 9)

def connect(*arguments, real=sqlite3.connect, **options):
    db = real(*arguments, **options)
    db.set_trace_callback(watch)
    return db

sqlite3.connect = connect
main()
"""


def obey_permissions():
    for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


class Shelf:
    """A folder of documents, its index, and the real commands on them."""

    def __init__(self, home):
        self.folder = home / "documents"
        self.db = home / "data" / "index.sqlite3"
        self.folder.mkdir()
        self.no_engine = {
            "SANDBOXX_ENGINE": "docker",
            "DOCKER_HOST": f"unix://{home}/none.sock",
        }

    def put(self, name, content):
        """Bytes are written as they are, and a string as a text document."""
        if isinstance(content, str):
            content = odf_builder.flat("text", "".join(map(odf_builder.p, content.split("\n"))))
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def arguments(self, *more, folder=None):
        return ["index", folder or self.folder, "--db", self.db, "--reuse", "50", "-v", *more]

    def index(self, *more, code=0, folder=None, **options):
        """The finished run, with the names of the files that went to a sandbox as `read`."""
        done = commands.run(*self.arguments(*more, folder=folder), **options)
        assert done.code == code, done
        attempts = re.findall(r"^sandboxx: (.*): [\w ]+: \w+ after [\d.]+ s", done.err, re.M)
        done.read = sorted({Path(path).name for path in attempts})
        return done

    def index_without_engine(self, *more, **options):
        """Which ends with 69 if any file needs a sandbox."""
        return self.index(*more, env=self.no_engine, preexec_fn=obey_permissions, **options)

    def search_as_a_user(self, *words, **options):
        """Root would write to a read-only folder."""
        options.setdefault("preexec_fn", obey_permissions)
        return commands.run("search", "--db", self.db, *words, **options)

    def index_killed_at(self, words, count, *more):
        command = [sys.executable, "-c", KILLED, words, count, *self.arguments(*more)]
        done = commands.finish(subprocess.Popen(map(str, command), stderr=subprocess.PIPE))
        assert done.code == -9, done

    def search(self, *words):
        done = commands.run("search", "--db", self.db, "--json", *words)
        assert done.code == (0 if done.json["results"] else 1), done
        return done.json["results"]

    def find(self, *words):
        """In process, as `counts` is: a command for every look would double the tests' time."""
        with store.reading(self.db) as db:
            hits = reports.search(db, query.parse(words), 20)["results"]
        return sorted(os.path.basename(hit["file"]) for hit in hits)

    def status(self):
        done = commands.run("status", "--db", self.db, "--json")
        assert done.code == 0, done
        return done.json

    def counts(self):
        with store.reading(self.db) as db:
            return {state: count for state, count in reports.status(db)["counts"].items() if count}

    def connect(self):
        return closing(sqlite3.connect(self.db, isolation_level=None))

    def sql(self, statement):
        with self.connect() as db:
            return db.execute(statement).fetchall()

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.db.parent.iterdir())

    def check_integrity(self):
        with self.connect() as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []
            db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
            ids = db.execute("SELECT id FROM files ORDER BY 1").fetchall()
            assert db.execute("SELECT rowid FROM words ORDER BY 1").fetchall() == ids


@pytest.fixture(scope="session")
def new_shelf(tmp_path_factory):
    return lambda: Shelf(tmp_path_factory.mktemp("shelf"))


@pytest.fixture
def shelf(new_shelf):
    return new_shelf()
