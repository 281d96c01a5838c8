"""What is written beside stdout: the file of `extract -o`, word of children, and progress."""

import os
import pty
import re
import stat
from contextlib import suppress

import pytest

from support import commands
from support.batches import JUNK, PASSWORD, fill, pdf, zipped


@pytest.mark.parametrize("inside", [False, True])
def test_a_text_that_a_password_opened_is_private(tmp_path, inside):
    locked = (commands.FILES / "locked/letter.pdf").read_bytes()
    document, text = tmp_path / "document", tmp_path / "text"
    document.write_bytes(zipped({"letter.pdf": locked}) if inside else locked)
    done = commands.run(
        "extract", document, "-o", text, env={"SANDBOXX_PASSWORD": PASSWORD}, umask=0
    )
    assert (done.code, done.err, stat.S_IMODE(text.stat().st_mode)) == (0, "", 0o600)


def test_stderr_tells_briefly_which_children_were_not_read(tmp_path):
    document, text = tmp_path / "document", tmp_path / "text"
    junk = {f"\x1b[2J{n}.bin": JUNK for n in range(7)}
    document.write_bytes(zipped({"a.pdf": pdf("Alpha"), "empty": b""} | junk))
    document.chmod(0o640)
    done = commands.run("extract", document, "-o", text, umask=0)
    assert "Alpha" in text.read_text() and stat.S_IMODE(text.stat().st_mode) == 0o640
    assert re.findall(r"(\S+) was not read: unsupported", done.err) == [
        f"[2J{n}.bin" for n in range(5)
    ]
    assert "and 2 more" in done.err and "\x1b" not in done.err


def on_a_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    process = commands.start(*arguments, stderr=theirs, env={"TERM": "xterm"} | env)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):
        while piece := screen.read(4096):
            shown += piece
    return commands.finish(process).out, re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())


def test_a_long_tree_shows_progress_and_a_plain_document_none(tmp_path, standin):
    tree = {"a.pdf": pdf("Alpha"), "b.pdf": standin("time.sleep(2); pages('Beta')")}
    (tmp_path / "tree").write_bytes(zipped(tree))
    text, shown = on_a_terminal("extract", tmp_path / "tree")
    assert text == "a.pdf\nAlpha\n\nb.pdf\nBeta\n"
    assert re.search(r"━ [12]/2 files", shown)

    (tmp_path / "plain").write_bytes(pdf("Plain"))
    _, shown = on_a_terminal("extract", tmp_path / "plain", PYTHONPROFILEIMPORTTIME="1")
    assert "sandboxx.cli.progress" in shown and not re.search(r"━|\| +rich\b", shown)


@pytest.mark.parametrize("command", ["batch", "index", "sweep"])
def test_a_long_tree_shows_its_progress_among_other_documents(tmp_path, standin, command):
    tree = {"a.pdf": pdf("Alpha"), "b.pdf": standin("time.sleep(1); pages('Beta')")}
    fill(tmp_path / "in", {"tree": zipped(tree)})
    _, shown = on_a_terminal(command, tmp_path / "in", SANDBOXX_DB=str(tmp_path / "db"))
    assert re.search(r"0/1 .* and 1/2 files of one document", shown)
