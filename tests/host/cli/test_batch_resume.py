"""`batch --out` from run to run: options, kills, full disks and its own output."""

import json
import os
import resource
import stat
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from support import commands
from support.batches import JUNK, by_file, fill, pdf, texts_in

# The real command, which kills itself at the second call of a function of its own.
KILLED = """
import os, pkgutil, sys
from sandboxx.__main__ import main

holder, _, name = sys.argv.pop(1).rpartition(".")
holder, calls = pkgutil.resolve_name(holder), []

def second_kills(*arguments, real=getattr(holder, name)):
    calls.append(arguments)
    return os.kill(os.getpid(), 9) if len(calls) == 2 else real(*arguments)

setattr(holder, name, second_kills)
main()
"""
RESUME = "batch", "in", "--out", "out", "--resume", "--reuse", "50", "--jobs", "1"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def append(*arguments, **options):
    with open("results.jsonl", "ab") as results:
        return commands.run(*arguments, stdout=results, **options)


def appended():
    lines = map(json.loads, Path("results.jsonl").read_text().splitlines())
    return {line["file"]: line["text"] for line in lines if line["status"] == "ok"}


def test_options_collisions_and_unreadable_documents(tmp_path):
    fill(tmp_path, {"in/a": pdf("One", "Two"), "in/b": pdf("B", "B"), "other/a": pdf("Other")})
    os.chmod("in/a", 0o600)
    assert commands.run(*RESUME, "--pages", "2").code == 0
    fill(tmp_path, {"in/b": JUNK})
    assert commands.run(*RESUME).code == 1
    assert texts_in(tmp_path / "out") == {"a.txt": "One\n\nTwo\n"}
    assert stat.S_IMODE(os.stat("out/a.txt").st_mode) == 0o600

    done = commands.run("batch", "other", "--out", "out")
    assert (done.code, done.json["reason"]) == (74, "output")
    assert f"text of {tmp_path}/in/a, not of {tmp_path}/other/a" in done.err
    commands.run(*RESUME, "--to", "html")
    texts = texts_in(tmp_path / "out")
    assert texts["a.txt"] == "One\n\nTwo\n" and "<p>Two</p>" in texts["a.html"]


def test_kills_in_a_row_lose_nothing(tmp_path):
    """Inside a text's writing, between the text and its line, and right after the line."""
    fill(tmp_path / "in", {f"{n}/a": pdf(f"Text {n}") for n in range(4)})
    places = (
        "os.fsync",
        "sandboxx.cli.terminal.emit",
        "sandboxx.files.output_tree:OutputTree.finish",
    )
    for place in places:
        with open("results.jsonl", "ab") as results:
            killed = subprocess.run([sys.executable, "-c", KILLED, place, *RESUME], stdout=results)
            assert killed.returncode == -9
            results.write(b'{"schema": 1, "file": "in/3/a", "sha')
    assert "1 read, 3 done before" in append(*RESUME).err
    assert appended() == {f"in/{n}/a": f"Text {n}" for n in range(4)}
    assert texts_in(tmp_path / "out") == {f"{n}/a.txt": f"Text {n}\n" for n in range(4)}


def test_kills_at_random_moments():
    script = [sys.executable, commands.PROJECT / "scripts/kill-batches", "--kills", "1"]
    assert subprocess.check_output(script, text=True).startswith("1 kills, 0 with a loss")


def test_a_full_disk_leaves_whole_lines_and_a_rerun_gives_the_rest(tmp_path):
    fill(tmp_path / "in", {"a": b"word " * 20_000, "b": b"more " * 20_000})
    full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (150_000, 150_000))
    done = append(*RESUME, preexec_fn=full)
    assert (done.code, done.err.count("\n"), list(appended())) == (74, 1, ["in/a"])
    assert append(*RESUME).code == 0
    assert list(appended()) == ["in/a", "in/b"]


def test_its_own_output_is_never_an_input(tmp_path):
    fill(tmp_path, {"a.pdf": pdf("Alpha"), "notes": b"Notes", "notes.txt": b"My own"})
    flags = "--out", ".", "--cache", ".", "--metrics-file", "metrics", "--reuse", 50
    for _ in range(2):
        with open("log", "a") as log:
            Path("results.jsonl").unlink(missing_ok=True)
            assert append("batch", ".", *flags, stderr=log).code == 74
        lines = by_file(commands.Finished(0, Path("results.jsonl").read_bytes(), b"").lines)
        assert sorted(lines) == ["./a.pdf", "./notes", "./notes.txt"]
    assert "is one of the documents" in lines["./notes"]["message"]
    assert Path("notes.txt").read_text() == "My own"
