"""The index file: where it is, what is refused, and the released format."""

import os
import resource
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from sandboxx.index import words
from support import commands

# Both are of the first release. They must open for ever, so never make them again.
VERSION_1 = Path(__file__).parent / "files" / "version-1.sqlite3"
# What `sandboxx index` at b233a60 made of the folder beside it, with the files dated like this.
RELEASED, DATED = VERSION_1.with_name("released.sqlite3"), 1_700_000_000


@pytest.fixture
def released(shelf):
    shelf.db.parent.mkdir()
    shutil.copy(VERSION_1, shelf.db)
    return shelf


def test_a_version_1_index_opens_whole(released):
    status = released.status()
    assert status["counts"] == {"read": 3, "unreadable": 1, "failed": 1, "error": 1, "pending": 1}
    assert [(file["file"], file["reason"], file["failures"]) for file in status["not_read"]] == [
        ("/documents/crash.pdf", "crash", 3),
        ("/documents/locked.pdf", "input", 0),
        ("/documents/photo \udcff.jpg", "unsupported", 0),
    ]
    assert status["warnings"] == [{"file": "/documents/cut.fodt", "codes": ["truncated"]}]
    (hit,) = released.search("rent")
    assert (hit["page"], hit["label"], hit["snippet"]) == (2, "Costs", "Costs rent 900")
    assert released.find("ubung", "東京", "strasse") == ["letters.fodt"]

    released.put("new.fodt", "rent")
    released.index()
    assert released.find("rent") == ["book.fods", "new.fodt"]
    released.check_integrity()


def test_a_released_index_is_searched_unchanged_and_then_migrated_whole(shelf):
    shelf.db.parent.mkdir()
    shutil.copy(RELEASED, shelf.db)
    shutil.copytree(RELEASED.with_suffix(""), shelf.folder, dirs_exist_ok=True)
    searches = "C++", "C# developer", "ann@example.com", "e-mail"
    found = [["ann.fodt"], ["bob.fodt"], ["ann.fodt"], ["ann.fodt", "bob.fodt"]]
    assert [shelf.find(words) for words in searches] == found
    assert shelf.db.read_bytes() == RELEASED.read_bytes()

    with shelf.connect() as db:
        for file in shelf.folder.iterdir():
            os.utime(file, (DATED, DATED))
            moved = os.fsencode(file), os.fsencode(f"/tmp/documents/{file.name}")
            assert db.execute("UPDATE files SET path = ? WHERE path = ?", moved).rowcount
    assert shelf.index().read == ["notes.txt"]  # which that release called unsupported
    assert [shelf.find(words) for words in (*searches, "otters")] == [*found, ["notes.txt"]]
    shelf.check_integrity()


@pytest.mark.parametrize("disk", ["read-only", "full"])
@pytest.mark.parametrize("killed", [False, True])
def test_a_search_needs_no_write(shelf, tmp_path, disk, killed):
    shelf.db.parent.mkdir()
    shutil.copy(RELEASED, tmp_path / shelf.db.name)
    with closing(sqlite3.connect(tmp_path / shelf.db.name, isolation_level=None)) as db:
        db.execute("UPDATE passages SET text = replace(text, 'Her', 'HER')")
        for end in ("", "-wal") if killed else ("",):  # a killed run leaves its last changes there
            shutil.copy(tmp_path / f"{shelf.db.name}{end}", shelf.db.parent)
    options = {}
    if disk == "full":
        options["preexec_fn"] = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, 0))
    else:
        for path in (*shelf.db.parent.iterdir(), shelf.db.parent):
            path.chmod(0o500)
    done = shelf.search_as_a_user("C++", **options)
    shelf.db.parent.chmod(0o700)
    assert (done.code, done.err) == (0, "") and ("HER" if killed else "Her") in done.out


def test_text_still_gives_the_terms_of_version_1(released):
    for file, body in released.sql("SELECT rowid, body FROM words"):
        texts = released.sql(f"SELECT text FROM passages WHERE file = {file} ORDER BY position")
        assert "\n".join(words.terms(text) for (text,) in texts) == body


def test_the_three_commands_share_a_default_index_that_is_not_itself_indexed(shelf):
    shelf.put("note.fodt", "apples")
    env = {"XDG_DATA_HOME": str(shelf.folder), "SANDBOXX_DB": ""}
    for command in (["search", "note"], ["status"]):
        done = commands.run(*command, env=env)
        assert done.code == 66 and "sandboxx index DIR" in done.err
    assert os.listdir(shelf.folder) == ["note.fodt"]

    assert commands.run("index", shelf.folder, "--no-documents", env=env).code == 0
    assert commands.run("search", "note", env=env).code == 0
    status = commands.run("status", "--json", env=env).json
    assert (status["index"], status["files"]) == (f"{shelf.folder}/sandboxx/index.sqlite3", 1)


def another_database(shelf):
    shelf.db.unlink()
    with closing(sqlite3.connect(shelf.db)) as db:
        db.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda shelf: shelf.db.write_text("\n"), "not a sandboxx index"),
        (lambda shelf: shelf.db.write_text("my thesis " * 500), "not a sandboxx index"),
        (another_database, "not a sandboxx index"),
        (lambda shelf: shelf.sql("PRAGMA user_version = 3"), "a later release"),
        (lambda shelf: os.truncate(shelf.db, 8192), "delete it"),
    ],
)
def test_a_file_that_is_no_usable_index_is_refused_unchanged(released, spoil, cause):
    spoil(released)
    before = released.db.read_bytes()
    for command, code in (
        (["index", released.folder], 74),
        (["search", "a"], 66),
        (["status"], 66),
    ):
        done = commands.run(*command, "--db", released.db)
        assert (done.code, done.err.count("\n")) == (code, 1) and cause in done.err
    assert released.db.read_bytes() == before
    assert os.listdir(released.db.parent) == [released.db.name]
