"""What --resume skips, replaces and removes. The results are made here, so no sandbox runs."""

import hashlib
import os
import stat
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from sandboxx.config.settings import load
from sandboxx.files import stamp
from sandboxx.files.batch_texts import BatchTexts
from sandboxx.files.output_tree import OutputTree
from sandboxx.files.source import Listed
from sandboxx.model.errors import OutputError
from sandboxx.model.request import Request
from sandboxx.model.result import Child, Result
from support.batches import fill, texts_in

DOCUMENT = Listed("in/sub/a")
TEXT = Path("out/sub/a.txt")


@pytest.fixture(autouse=True, params=["fresh", "settled"])
def document(request, tmp_path, monkeypatch):
    """A file that was written just now is told by its hash, and an older one by its stamp."""
    monkeypatch.chdir(tmp_path)
    if request.param == "settled":
        monkeypatch.setattr(stamp, "_COARSEST_CLOCK_NS", -1)
    fill(tmp_path, {DOCUMENT.path: b"First", "older/a": b"Older"})


@contextmanager
def batch(folder="in", request=None, readers="first", **options):
    with closing(OutputTree("out", Path(folder).resolve(), ".txt", [folder])) as tree:
        yield BatchTexts(tree, load(options), request or Request(), lambda: readers)


def read(found=DOCUMENT, meanwhile=lambda: None, fields=None, **options):
    with batch(**options) as texts:
        before, content = stamp.Stamp.of(found.path), Path(found).read_bytes()
        result = Result(
            status="ok", text=content.decode(), sha256=hashlib.sha256(content).hexdigest()
        )
        meanwhile()
        texts.keep(found, before, result := replace(result, **fields or {}))
        if result.status == "ok":
            texts.finish(found, before, result)


def is_done(**options):
    with batch(**options) as texts:
        return texts.is_done(DOCUMENT)


def edit():
    Path(DOCUMENT).write_text("Edited")


def swap_folder():
    times = os.stat(DOCUMENT)
    os.utime("older/a", ns=(times.st_atime_ns, times.st_mtime_ns))
    os.rename("in/sub", "away")
    os.rename("older", "in/sub")


def child(status, reason):
    unknown = dict.fromkeys(("name", "parent", "sha256", "format", "message", "page_count"))
    return Child(status=status, reason=reason, size=1, start=0, end=0, **unknown)


def test_a_touch_or_other_limits_read_nothing_again():
    read()
    os.utime(DOCUMENT, (0, 0))
    assert is_done() and is_done(timeout=5, max_input="1g", jobs=3, request=Request(password="x"))


@pytest.mark.parametrize(
    "change", [edit, swap_folder, TEXT.unlink, lambda: TEXT.write_text("Foreign\n")]
)
def test_a_change_on_either_side_is_noticed(change):
    read()
    change()
    assert not is_done()


def test_an_edit_during_the_reading_is_noticed():
    read(meanwhile=edit)
    assert not is_done()


def test_all_that_shapes_the_text_must_match():
    read()
    for options in (
        *({"request": Request(((2, 2),))}, {"request": Request(layout=True)}, {"max_text": 3}),
        *({"formats": "pdf"}, {"depth": 0}, {"max_children": 1}, {"ocr": "never"}),
        *({"ocr_language": "deu"}, {"readers": "second"}, {"readers": None}),
    ):
        assert not is_done(**options), options


def test_a_tree_with_a_child_left_out_is_read_again_when_that_can_help():
    read(fields={"children": (child("unreadable", "too_large"),)})
    assert is_done() and not is_done(max_input="1g")
    read(fields={"children": (child("unreadable", "encrypted"),)})
    assert is_done() and not is_done(request=Request(password="x"))
    read(fields={"children": (child("failed", "timeout"),)})
    assert not is_done()


def test_a_tree_with_no_manifest_is_read_again_once(tmp_path):
    fill(tmp_path, {TEXT: b"Old\n", "out/sub/.sandboxx-0123456789abcdef.tmp": b"Ol"})
    assert not is_done()
    read()
    assert is_done() and texts_in(tmp_path / "out") == {"sub/a.txt": "First\n"}


@pytest.mark.parametrize(
    ("changed", "status", "stays"),
    [
        (True, "unreadable", False),
        (False, "unreadable", True),  # say, with its password left out
        (True, "failed", True),
        (True, "error", True),
    ],
)
def test_an_old_text_goes_only_with_its_document(changed, status, stays):
    read()
    if changed:
        edit()
    read(fields={"status": status})
    assert (TEXT.exists(), is_done()) == (stays, not changed)


def test_another_source_s_text_stays_for_as_long_as_that_exists(tmp_path):
    read()
    fill(tmp_path, {"other/sub/a": b"Other"})
    other = {"found": Listed("other/sub/a"), "folder": "other"}
    with pytest.raises(OutputError, match=r"in/sub/a, not of .*other/sub/a"):
        read(**other)
    read(**other, fields={"status": "unreadable"})
    assert is_done()
    os.unlink(DOCUMENT)
    read(**other)
    assert TEXT.read_text() == "Other\n"


def test_a_document_that_was_made_private_takes_its_text_along():
    os.chmod(DOCUMENT, 0o644)
    read()
    TEXT.chmod(0o644)
    os.utime(DOCUMENT, (0, 0))  # a chmod within the same tick would leave the stamp as it was
    os.chmod(DOCUMENT, 0o600)
    assert not is_done()
    read()
    assert stat.S_IMODE(TEXT.stat().st_mode) == 0o600


def test_a_damaged_manifest_is_refused_with_the_way_out():
    read()
    Path("out/.sandboxx/manifest.sqlite3").write_text("no database " * 100)
    with pytest.raises(OutputError, match="delete it"):
        is_done()
