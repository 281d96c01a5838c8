"""Kills, runs that overlap, and erasing."""

import shutil
import signal
import stat

import pytest

from support import commands, odf_builder
from support.batches import zipped

SECRETS = (b"zyxxyqua", b"Zyxxyqua", b"qwopvexil", b"Jubblewick", b"Wumpledorf", b"fnip-glorx")


def test_a_kill_loses_no_finished_document(shelf):
    names = [shelf.put(f"{number}.fodt", f"apples word{number}").name for number in range(6)]
    shelf.index_killed_at("CREATE TABLE passages", 1)
    assert commands.run("search", "apples", "--db", shelf.db).code == 66
    shelf.index_killed_at("INSERT INTO files", 4)
    assert shelf.counts() == {}
    shelf.index_killed_at("UPDATE words SET body", 3)  # with the third half stored
    assert shelf.find("apples") == names[:2]
    shelf.index_killed_at("COMMIT", 3)  # the survey's is the first
    assert shelf.find("apples") == names[:3]

    running = commands.start(*shelf.arguments("--pause", "1h"))
    commands.wait_until(lambda: shelf.counts()["read"] == 4)
    running.kill()
    commands.finish(running)
    assert shelf.index().read == names[4:]
    assert shelf.find("apples") == names
    shelf.check_integrity()


def test_search_works_during_a_run_and_a_second_run_waits_for_it(shelf, standin):
    shelf.put("a.fodt", "apples")
    stuck = shelf.put("b.pdf", standin("hang()"))
    shelf.put("c.fodt", "apples")
    first = commands.start(*shelf.arguments(), umask=0)
    try:
        commands.wait_until(lambda: b"a.fodt" in first.stderr.readline())
        (hit,) = commands.wait_until(lambda: shelf.search("apples"))
        assert hit["file"].endswith("a.fodt")
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in shelf.db.parent.iterdir()}
        assert modes == {shelf.db.name + end: 0o600 for end in ("", "-wal", "-shm", "-lock")}
        second = commands.start(*shelf.arguments())
        assert b"waiting" in second.stderr.readline()
        stuck.unlink()
        first.send_signal(signal.SIGTERM)
    finally:
        stopped = commands.finish(first, timeout=30)
    assert stopped.code == 143
    assert "1 read, 1 unchanged, 1 dropped" in commands.finish(second).err
    assert shelf.find("apples") == ["a.fodt", "c.fodt"]


@pytest.fixture(scope="module")
def with_secrets(new_shelf):
    """An index with secrets in a text, in a sheet's and a child's name, and in a deleted file."""
    shelf = new_shelf()
    shelf.put("diary.fodt", "\n".join(f"Zyxxyqua entry{number}" for number in range(5000)))
    sheet = odf_builder.table("Jubblewick", odf_builder.row("cells"))
    shelf.put("sheet.fods", odf_builder.flat("spreadsheet", sheet))
    shelf.put("post.zip", zipped({"Wumpledorf.txt": "A fnip-glorx."}))
    deleted = shelf.put("deleted.fodt", "qwopvexil")
    shelf.put("junk.bin", b"\x00\x01")
    shelf.index()
    assert all(secret in shelf.stored_bytes() for secret in SECRETS)
    deleted.unlink()
    shelf.index_without_engine()
    return shelf


@pytest.fixture
def secretive(with_secrets, shelf):
    shelf.folder = with_secrets.folder
    shutil.copytree(with_secrets.db.parent, shelf.db.parent)
    return shelf


def leaked(shelf):
    return [secret for secret in SECRETS if secret in shelf.stored_bytes()]


def test_documents_off_erases_the_texts_and_on_reads_them_again(secretive):
    secretive.index_without_engine("--no-documents")
    assert leaked(secretive) == []
    assert (secretive.find("zyxxyqua"), secretive.find("diary")) == ([], ["diary.fodt"])

    secretive.index_without_engine("--rebuild")
    assert secretive.status()["documents"] is False

    assert "diary.fodt" in secretive.index(env={"SANDBOXX_DOCUMENTS": "true"}).read
    assert secretive.find("zyxxyqua") == ["diary.fodt"]
    assert secretive.status()["documents"] is True
    secretive.check_integrity()


@pytest.mark.parametrize("at", ["DROP TABLE words", "VACUUM", "wal_checkpoint"])
def test_the_next_run_finishes_an_erasing_that_was_killed(secretive, at):
    secretive.index_killed_at(at, 1, "--no-documents")
    assert leaked(secretive)
    assert (secretive.find("zyxxyqua"), secretive.find("diary")) == ([], ["diary.fodt"])
    secretive.index_without_engine()
    assert leaked(secretive) == []
    assert secretive.counts() == {"pending": 3, "unreadable": 1}


def test_erasing_clears_the_journal_while_another_program_has_the_index_open(secretive):
    with secretive.connect() as other:
        other.execute("UPDATE passages SET text = text || ' '")
        secretive.index_without_engine("--no-documents")
        assert secretive.db.with_name(f"{secretive.db.name}-wal").exists()
        assert leaked(secretive) == []
