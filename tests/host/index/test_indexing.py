"""What a run reads, remembers and drops."""

import os
import shutil
import time

from sandboxx.config.settings import load
from sandboxx.index import store
from sandboxx.index.catalog import Catalog
from sandboxx.index.indexer import Indexer
from sandboxx.pipeline.extractor import Extractor
from support import commands
from support.batches import JUNK, pdf, zipped


def test_a_run_reads_what_is_new_or_changed_and_drops_what_is_gone(shelf):
    shelf.put("same.fodt", "apples")
    shelf.put("edited.fodt", "pears")
    disguised = shelf.put("disguised.fodt", "plums")
    deleted = shelf.put("below/deleted.fodt", "quinces")
    shelf.put("holiday photo.jpg", JUNK)
    assert len(shelf.index().read) == 5
    assert shelf.find("quinces") == ["deleted.fodt"]
    assert shelf.counts() == {"read": 4, "unreadable": 1}

    (shelf.folder / "same.fodt").chmod(0o640)
    assert "0 read, 5 unchanged" in shelf.index_without_engine().err

    shelf.put("edited.fodt", "cherries")
    shelf.put("new.fodt", "grapes")
    times = disguised.stat()
    shelf.put("disguised.fodt", "limes")
    os.utime(disguised, ns=(times.st_atime_ns, times.st_mtime_ns))
    deleted.unlink()
    assert shelf.index().read == ["disguised.fodt", "edited.fodt", "new.fodt"]
    assert [shelf.find(word) for word in ("pears", "plums", "quinces", "deleted")] == [[]] * 4
    assert shelf.find("cherries") == ["edited.fodt"]
    assert shelf.find("limes") == ["disguised.fodt"]
    assert len(shelf.index("--rebuild").read) == 5
    shelf.check_integrity()


def test_a_crashing_file_is_given_up_after_three_runs_until_the_readers_change(shelf, standin):
    shelf.put("crash.pdf", standin("segfault()"))
    shelf.put("fine.fodt", "apples")
    shelf.put("junk.pdf", JUNK)
    runs = [shelf.index("--attempts", 1, code=1) for _ in range(3)]
    assert [run.read for run in runs] == [
        ["crash.pdf", "fine.fodt", "junk.pdf"],
        ["crash.pdf"],
        ["crash.pdf"],
    ]
    assert "failed in 1 of 3 runs" in runs[0].err
    shelf.index_without_engine()
    crash, junk = shelf.status()["not_read"]
    assert (crash["state"], crash["reason"], crash["failures"]) == ("failed", "crash", 3)
    assert (junk["state"], junk["reason"], junk["failures"]) == ("unreadable", "unsupported", 0)
    assert crash["given_up"] and not junk["given_up"]
    assert "given up after 3 runs" in commands.run("status", "--db", shelf.db).out
    assert shelf.find("crash") == ["crash.pdf"]

    real_readers = {"SANDBOXX_IMAGE": ""}
    assert shelf.index(env=real_readers).read == ["crash.pdf", "junk.pdf"]
    assert shelf.index(env=real_readers).read == []
    assert shelf.counts() == {"read": 1, "unreadable": 2}


def test_a_new_release_gives_one_more_look_and_a_change_three(shelf, standin):
    crash = shelf.put("crash.pdf", standin("segfault()"))
    shelf.index("--attempts", 1, code=1)
    shelf.sql("UPDATE files SET failures = 3, readers = 'of an earlier release'")
    assert "given up after 4 runs" in shelf.index("--attempts", 1, code=1).err
    shelf.index_without_engine()
    crash.write_bytes(standin("segfault()  # edited"))
    assert "failed in 1 of 3 runs" in shelf.index("--attempts", 1, code=1).err


def test_raising_a_limit_reads_the_files_that_it_held_back(shelf):
    shelf.put("cut.fodt", "early " + "filler " * 20 + "late")
    shelf.put("huge report.fodt", "whale " * 1000)
    shelf.put("small.fodt", "mouse")
    limits = "--max-input", "4k", "--max-text", 50
    assert shelf.index(*limits).read == ["cut.fodt", "small.fodt"]
    shelf.index_without_engine(*limits)
    (hit,) = shelf.search("huge")
    assert (hit["state"], hit["reason"], hit["page"]) == ("unreadable", "too_large", None)
    assert (shelf.find("early"), shelf.find("late")) == (["cut.fodt"], [])
    assert [file["codes"] for file in shelf.status()["warnings"]] == [["truncated"]]

    assert shelf.index().read == ["cut.fodt", "huge report.fodt"]
    assert (shelf.find("late"), shelf.find("whale")) == (["cut.fodt"], ["huge report.fodt"])
    assert shelf.status()["warnings"] == []


def test_engine_trouble_counts_against_no_file(shelf):
    for number in range(30):
        shelf.put(f"note {number}.fodt", "apples")
    for _ in range(2):
        assert shelf.index_without_engine(code=69).err.count("\n") == 1
    assert shelf.counts() == {"pending": 30}
    assert shelf.find("note", "7") == ["note 7.fodt"]


def test_only_a_folder_that_was_listed_drops_files(shelf):
    for name in ("a/locked/one.fodt", "a/locked2/two.fodt", "a/three.fodt", "ab/four.fodt"):
        shelf.put(name, "apples")
    first = shelf.folder / "a"
    shelf.index(folder=first)
    shelf.index(folder=shelf.folder / "ab")
    shelf.index_without_engine(folder=f"{first}/../a/")
    shelf.index_without_engine()
    assert len(shelf.find("apples")) == 4

    first.rename(shelf.folder / "moved")
    assert "No such file" in shelf.index_without_engine(folder=first, code=66).err
    (shelf.folder / "moved").rename(first)
    first.chmod(0)
    shelf.index_without_engine(folder=first, code=66)
    first.chmod(0o700)
    shelf.index_without_engine(folder=first / "three.fodt", code=66)
    assert len(shelf.find("apples")) == 4

    (first / "locked").chmod(0)
    (first / "locked2/two.fodt").unlink()
    assert "cannot be listed" in shelf.index_without_engine(folder=first, code=1).err
    (first / "locked").chmod(0o700)
    assert shelf.find("apples") == ["four.fodt", "one.fodt", "three.fodt"]


def test_a_file_that_cannot_be_opened_is_tried_in_every_run(shelf):
    secret = shelf.put("secret.fodt", "apples")
    secret.chmod(0)
    for _ in range(2):
        assert "Permission denied" in shelf.index_without_engine(code=1).err
    assert [file["state"] for file in shelf.status()["not_read"]] == ["error"]
    secret.chmod(0o600)
    assert shelf.index().read == ["secret.fodt"]


def test_files_that_change_or_go_during_a_run_are_not_taken_for_current(shelf, standin):
    shelf.put("a.fodt", "first")
    slow = shelf.put("b.pdf", standin("time.sleep(1.5); pages('before')"))
    gone = shelf.put("c.fodt", "gone")
    running = commands.start(*shelf.arguments())
    commands.wait_until(lambda: b"a.fodt" in running.stderr.readline())
    time.sleep(0.5)
    slow.write_bytes(standin("pages('after')"))
    gone.unlink()
    commands.finish(running)
    assert shelf.find("c.fodt") == []
    shelf.index()
    assert (shelf.find("before"), shelf.find("after")) == ([], ["b.pdf"])


def test_the_pause_lies_between_documents(shelf, standin):
    for name in ("a.pdf", "b.pdf"):
        shelf.put(name, standin("pages(f'clock {time.time()}')"))
    shelf.index("--pause", "700ms")
    first, second = sorted(float(hit["snippet"].split()[1]) for hit in shelf.search("clock"))
    assert second - first >= 0.7
    assert "--pause cannot be 'soon'" in shelf.index(code=64, env={"SANDBOXX_PAUSE": "soon"}).err


def test_an_empty_root_keeps_its_entries_until_it_is_forgotten(shelf):
    disk = shelf.put("disk/one.fodt", "apples").parent
    ordinary = shelf.put("ordinary/two.fodt", "apples")
    shelf.put("disk2/three.fodt", "apples")
    shelf.index("--no-documents", folder=disk)
    shelf.index()
    (disk / "one.fodt").unlink()
    ordinary.unlink()
    for folder in (disk, shelf.folder):
        assert f"{disk} is empty or missing" in shelf.index(folder=folder, code=1).err
    assert shelf.find("fodt") == ["one.fodt", "three.fodt"]

    disk.rmdir()
    forget = "index", "--db", shelf.db, "--forget", disk
    assert [commands.run(*forget).code for _ in range(2)] == [0, 66]
    assert shelf.find("fodt") == ["three.fodt"]
    shelf.check_integrity()


def test_a_disk_below_the_folder_may_be_away_too(shelf, monkeypatch):
    on_disk = shelf.put("disk/deep/one.fodt", "apples")
    shelf.put("two.fodt", "apples")
    with Extractor(load({})) as extractor, store.writing(shelf.db) as db:
        indexer = Indexer(Catalog(db), extractor, documents=False)
        with monkeypatch.context() as mounted:
            mounted.setattr(os.path, "ismount", lambda path: path.endswith("/disk"))
            indexer.survey(str(shelf.folder), (), rebuild=False)
        shutil.rmtree(on_disk.parent)
        survey = indexer.survey(str(shelf.folder), (), rebuild=False)
    assert (survey.away, survey.dropped) == ({f"{shelf.folder}/disk": 1}, 0)


def test_a_rescued_text_is_read_again_and_kept_if_that_fails(shelf, standin):
    shelf.put("rescued.pdf", standin("segfault() if reader == 'pymupdf' else pages('apples')"))
    shelf.put("whole.fodt", "pears")
    assert len(shelf.index().read) == 2
    assert shelf.index("--attempts", 1, code=1).read == ["rescued.pdf"]
    assert shelf.find("apples") == ["rescued.pdf"]
    assert [shelf.index().read for _ in range(2)] == [["rescued.pdf"], []]


def test_what_lacks_a_part_is_read_again_with_other_options_or_readers(shelf):
    shelf.put("post.zip", zipped({"a.pdf": pdf("apples")}))
    shelf.put("scans.zip", zipped({"scan.png": (commands.EXAMPLES / "scan.png").read_bytes()}))
    shelf.index("--depth", 0, "--ocr", "never")
    assert shelf.index("--ocr", "never").read == ["post.zip", "scans.zip"]
    assert shelf.find("apples") == ["post.zip"]
    shelf.sql("UPDATE files SET readers = 'with no OCR data'")
    assert shelf.index("--ocr", "never").read == ["scans.zip"]
