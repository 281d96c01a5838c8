"""`sandboxx batch` on this host."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandboxx import extract
from sandboxx.files.listing import Walker, names_in
from sandboxx.files.text_names import text_name
from support import commands, daemons
from support.batches import JUNK, by_file, fill, next_result, pdf, texts_in

ODD_NAMES = [
    os.fsdecode(b"latin-\xe9.pdf"),
    "two\nlines.pdf",
    "\x1b]0;title\x07\x1b[2J\x9b[bold]x.pdf",
    "é" * 125 + ".pdf",
    "-dash.pdf",
]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(*arguments, **options):
    return commands.run("batch", "--reuse", 50, *arguments, **options)


def test_every_input_is_accounted_for(tmp_path):
    files = {"in/a.pdf": pdf("Alpha"), "in/sub/b.pdf": pdf("Beta"), "in/junk.pdf": JUNK}
    fill(tmp_path, files | {"elsewhere/secret.pdf": pdf("Secret"), "in/blank.pdf": pdf("")})
    os.symlink("../elsewhere/secret.pdf", "in/link.pdf")
    os.symlink("../elsewhere", "in/linked")
    os.symlink(".", "in/loop")
    os.symlink("in/a.pdf", "named.pdf")
    os.mkfifo("in/pipe.pdf")
    done = batch("in", "named.pdf", "missing.pdf", "in/pipe.pdf", "/dev/zero", "--max-text", 4)
    lines = by_file(done.lines)
    assert {name: (line["reason"], line["text"]) for name, line in lines.items()} == {
        "in/a.pdf": (None, "Alph"),
        "in/sub/b.pdf": (None, "Beta"),
        "in/blank.pdf": (None, ""),
        "named.pdf": (None, "Alph"),
        "in/junk.pdf": ("unsupported", ""),
        "missing.pdf": ("input", ""),
        "in/pipe.pdf": ("input", ""),
        "/dev/zero": ("input", ""),
    }
    assert done.code == 1
    assert "in/junk.pdf: unsupported" in done.err
    warned = sum(bool(line["warnings"]) for line in done.lines)
    assert warned >= 2
    assert re.search(
        rf"8 inputs in [\d.]+ s: 4 read \({warned} with warnings\), 1 unreadable, 3 errors;"
        r" symlinks and special files passed over: 4\n\Z",
        done.err,
    )


def test_a_line_is_what_extract_prints(tmp_path):
    fill(tmp_path, {"a.pdf": pdf("One", "Two", "Three")})
    done = commands.run("batch", "a.pdf", "--pages", "2-")
    alone = commands.run("extract", "a.pdf", "--pages", "2-", "--json").json
    assert (done.code, done.json["text"]) == (0, "Two\n\nThree")
    assert done.json | {"attempts": []} == alone | {"attempts": []}


def test_a_folder_that_cannot_be_listed_gets_a_line(tmp_path):
    """Even root cannot list a folder whose path is too long."""
    fill(tmp_path, {"in/z/last.pdf": pdf("Last")})
    os.chdir("in")
    for _ in range(17):
        os.mkdir("d" * 250)
        os.chdir("d" * 250)
    os.chdir(tmp_path)
    done = batch("in")
    deep, last = sorted(done.lines, key=lambda line: line["file"])
    assert (done.code, deep["reason"], last["text"]) == (1, "input", "Last")
    assert "cannot be listed" in deep["message"]


def test_hostile_documents_do_not_stop_the_rest(tmp_path, standin):
    fill(tmp_path, {"in/a.pdf": standin("segfault()"), "in/b.pdf": pdf("Fine")})
    done = batch("in", "--attempts", 1, "--jobs", 1, "--out", "out")
    assert [(line["status"], line["text"]) for line in done.lines] == [
        ("failed", ""),
        ("ok", "Fine"),
    ]
    assert (done.code, texts_in(tmp_path / "out")) == (1, {"b.pdf.txt": "Fine\n"})


def test_odd_names_survive_and_stay_text(tmp_path):
    fill(tmp_path, {name: pdf(f"Number {n}") for n, name in enumerate(ODD_NAMES)})
    missing = ["gone" + name for name in ODD_NAMES] + ["x" * 5000]
    listed = b"\0".join(map(os.fsencode, ODD_NAMES + missing))
    done = batch("--files-from", "-", "-0", "--out", "out", input=listed)
    lines = by_file(done.lines)
    assert [lines[name]["text"] for name in ODD_NAMES] == [f"Number {n}" for n in range(5)]
    assert [lines[name]["reason"] for name in missing] == ["input"] * 6
    assert sorted(texts_in(tmp_path / "out").values()) == [f"Number {n}\n" for n in range(5)]
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", done.out + done.err)
    assert len(done.err.splitlines()) == len(missing) + 1


def test_a_slow_list_gets_each_result_before_its_next_name(tmp_path):
    fill(tmp_path, {"a.pdf": pdf("Alpha"), "b.pdf": pdf("Beta")})
    process = commands.start("batch", "--files-from", "-", "-0", stdin=subprocess.PIPE, bufsize=0)
    process.stdin.write(b"a.pdf\0b.")
    assert next_result(process)["text"] == "Alpha"
    done = commands.finish(process, b"pdf")
    assert (done.code, done.json["text"]) == (0, "Beta")


def test_a_list_as_windows_saves_it():
    Path("list").write_bytes("\ufeffa b.pdf\r\n\r\né.pdf".encode())
    assert list(names_in("list", null=False)) == ["a b.pdf", "é.pdf"]


@pytest.mark.parametrize("content", [None, "a.pdf\n".encode("utf-16")])
def test_a_bad_list_loses_no_earlier_input(tmp_path, content):
    fill(tmp_path, {"a.pdf": pdf("Alpha")} | ({"list": content} if content else {}))
    done = batch("a.pdf", "--files-from", "list")
    assert (done.code, done.json["text"]) == (66, "Alpha")
    assert ("UTF-8" if content else "No such file") in done.err


def test_out_has_no_clashes_and_stays_inside(tmp_path):
    names = ["here/a", "here/a.txt/b", "here/_/c", "above.pdf"]
    fill(tmp_path, {name: pdf(name) for name in names})
    done = batch("--files-from", "-", "--out", "out", cwd="here", input=b".\n../above.pdf\n")
    assert (done.code, len(done.lines)) == (0, 4)
    assert texts_in(tmp_path / "here/out") == {
        "a.txt": "here/a\n",
        "a.txt_/b.txt": "here/a.txt/b\n",
        "__/c.txt": "here/_/c\n",
        f"_{tmp_path}/above.pdf.txt": "above.pdf\n",
    }
    assert sorted(os.listdir()) == ["above.pdf", "here"]


NAMES = ["a", "a.txt", "a.txt_", "a.txt.txt", "a.md", "_", "__", ".txt", ".sandboxx", "x" * 255]
PARTS = st.sampled_from(NAMES)
PATHS = st.tuples(st.sampled_from(["/none/base", "/none", "/"]), st.lists(PARTS, min_size=1))


@given(
    st.lists(PATHS.map(lambda p: Path(p[0], *p[1][:3])), min_size=2, unique=True),
    st.sampled_from([".txt", ".md"]),
)
def test_no_two_inputs_share_a_text_file(paths, ending):
    targets = {text_name(path, Path("/none/base"), ending) for path in paths}
    assert len(targets) == len(paths)
    for target in targets:
        assert not target.is_absolute() and target.parts[0] != ".sandboxx"
        assert not targets.intersection(target.parents)
        assert max(map(len, target.parts)) <= 255


def test_a_name_cannot_pose_as_a_shortened_one():
    base = Path("/none")
    shortened = text_name(base / ("x" * 255), base, ".txt")
    assert text_name(base / shortened.stem, base, ".txt") != shortened


def test_out_is_not_written_through_links_or_into_pipes(tmp_path):
    fill(tmp_path / "in", {name: pdf("Text") for name in ("sub/a", "b", "c", "d")})
    fill(tmp_path, {"victim/file": b"kept"})
    os.mkdir("out")
    os.symlink("../victim", "out/sub")
    os.symlink("../victim/file", "out/b.txt")
    os.mkfifo("out/c.txt")
    done = batch("in", "--out", "out", "--resume")
    reasons = {name: line["reason"] for name, line in by_file(done.lines).items()}
    assert reasons == {"in/sub/a": "output", "in/b": "output", "in/c": "output", "in/d": None}
    assert (done.code, texts_in(tmp_path / "victim")) == (74, {"file": "kept"})


def test_a_link_swapped_in_during_the_walk_is_not_followed(tmp_path):
    fill(tmp_path, {name: pdf("Text") for name in ("in/a/file", "in/z/file", "private/file")})
    walk = Walker().walk("in")
    first = next(walk)
    for folder in ("a", "z"):
        os.rename(f"in/{folder}", folder)
        os.symlink("../private", f"in/{folder}")
    results = [extract(found) for found in (first, *walk)]
    assert [(r.file, r.reason) for r in results] == [("in/a/file", "input"), ("in/z", "input")]


def test_out_takes_a_very_deep_folder(tmp_path):
    deep = "a/" * 1100
    subprocess.run(["mkdir", "-p", f"in/{deep}"], check=True)
    Path(f"in/{deep}file").write_bytes(pdf("Deep"))
    try:
        assert batch("in", "--out", "out").code == 0
        assert Path(f"out/{deep}file.txt").read_text() == "Deep\n"
    finally:
        subprocess.run(["rm", "-rf", "in", "out"], check=True)  # pytest's own way would recurse


def test_resume_reads_only_what_is_new_changed_or_not_done(tmp_path):
    fill(tmp_path / "in", {"same": pdf("Same"), "changed": pdf("Old"), "bad": JUNK})
    assert batch("in", "--out", "in/out").code == 1
    fill(tmp_path / "in", {"changed": pdf("New"), "added": pdf("Added")})
    os.utime("in/changed", (0, 0))  # as `cp -p` and rsync leave it
    done = batch("in", "--out", "in/out", "--resume")
    assert set(by_file(done.lines)) == {"in/changed", "in/added", "in/bad"}
    assert "2 read, 1 unreadable, 1 done before" in done.err
    assert texts_in(tmp_path / "in/out")["changed.txt"] == "New\n"


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ([], 64, "nothing to read"),
        ([".", "--resume"], 64, "--out"),
        ([".", "--json"], 64, "--json"),
        ([".", "-0"], 64, "--files-from"),
        ([".", "--out", "/dev/null/out"], 74, "check --out"),
        (["."], 0, "0 inputs"),
    ],
)
def test_one_line_and_an_exit_code(arguments, code, said):
    done = batch(*arguments)
    assert (done.code, done.out, done.err.count("\n")) == (code, "", 1)
    assert said in done.err


def test_a_closed_stdout_ends_the_batch_quietly(tmp_path, standin):
    fill(tmp_path / "in", {"a": pdf("Alpha"), "b": standin("hang()")})
    before = commands.sandboxes()
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as stdout:
        done = commands.finish(commands.start("batch", "in", stdout=stdout), timeout=40)
    assert (done.code, done.err) == (74, "")
    commands.wait_until(lambda: commands.sandboxes() <= before, 5)


def test_ctrl_c_then_resume(tmp_path, main_engine, standin):
    hanging = standin("hang()")
    fill(tmp_path / "in", {"a": pdf("A"), "b": hanging, "c": hanging, "d": pdf("D")})
    before = commands.sandboxes(running=True)
    arguments = "batch", "in", "--out", "out", "--jobs", 2
    process = commands.start(*arguments, bufsize=0, process_group=0)
    assert next_result(process)["text"] == "A"
    commands.wait_until(lambda: len(commands.sandboxes(running=True) - before) >= 2)
    os.killpg(process.pid, signal.SIGINT)
    began = time.monotonic()
    stopped = commands.finish(process)
    assert time.monotonic() - began < 3
    assert (stopped.code, stopped.out) == (130, "")
    assert "stopped after 1 input" in stopped.err
    commands.wait_until(lambda: commands.sandboxes(running=True) <= before, 2)

    fill(tmp_path / "in", {"b": pdf("B"), "c": pdf("C")})
    resumed = commands.run(*arguments, "--resume")
    assert (resumed.code, set(by_file(resumed.lines))) == (0, {"in/b", "in/c", "in/d"})
    assert texts_in(tmp_path / "out") == {f"{name}.txt": f"{name.upper()}\n" for name in "abcd"}


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_ctrl_c_in_the_middle_of_a_line_finishes_the_line(tmp_path, standin, unbuffered):
    fill(tmp_path, {"long": standin("pages('word ' * 100_000)")})
    process = commands.start("batch", "long", bufsize=0, env={"PYTHONUNBUFFERED": unbuffered})
    start = b""
    while b"word" not in start:  # the rest is more than the pipe holds
        start += process.stdout.read(100) or pytest.fail("the output ended")
    process.send_signal(signal.SIGINT)
    status = Path(f"/proc/{process.pid}/status")
    commands.wait_until(lambda: re.search(r"ShdPnd:\s+0+\n", status.read_text()))  # it has arrived
    done = commands.finish(process)
    done.out = start.decode() + done.out
    assert (done.code, [len(line["text"]) for line in done.lines]) == (130, [499_999])


def test_an_engine_that_is_down_gives_every_input_its_line(tmp_path):
    fill(tmp_path / "in", {f"{n}.pdf": pdf("Text") for n in range(300)})
    down = {"SANDBOXX_ENGINE": "docker", "DOCKER_HOST": f"unix://{tmp_path}/none"}
    done = commands.finish(commands.start("batch", "in", env=down), timeout=30)
    assert (done.code, len(by_file(done.lines))) == (69, 300)
    assert {(line["status"], line["reason"]) for line in done.lines} == {("error", "engine")}
    assert len(done.err.splitlines()) == 2  # the cause once, and the summary


@pytest.mark.parametrize("redirect", ["", ">lines"])
def test_the_progress_bar_in_a_terminal(tmp_path, standin, redirect):
    files = {"[bold]a": pdf("[red]A:smile:"), "b\x1b[2J": JUNK, "c": pdf("C")}
    fill(tmp_path / "in", files | {"d": standin("hang()")})

    def tmux(*words):
        program = [daemons.program("tmux"), "-u", "-f", os.devnull, "-S", "socket"]
        return subprocess.run([*program, *words], check=True, capture_output=True).stdout.decode()

    def screen_with(pattern):
        screen = tmux("capture-pane", "-p", "-J", "-S", "-")
        return re.search(pattern, screen) and screen

    command = f"{shlex.join(commands.COMMAND)} batch in --jobs 1 --reuse 9 {redirect}"
    tmux("new-session", "-d", "-x100", "-y40", "sh", "-c", f"trap : INT; {command}; cat")
    try:
        commands.wait_until(lambda: screen_with(r"━ 3/4 [\d.]+/s \d+:\d\d:\d\d"))
        tmux("send-keys", "C-c")
        screen = commands.wait_until(lambda: screen_with("stopped after 3 inputs"))
        commands.wait_until(lambda: not screen_with("━"))
    finally:
        tmux("kill-server")
    assert "\nsandboxx: in/b [2J: unsupported" in "\n" + screen
    shown = Path("lines").read_text() if redirect else screen
    lines = "".join(f"{line}\n" for line in shown.splitlines() if line.startswith("{"))
    results = commands.Finished(0, lines.encode(), b"").lines
    assert [result["text"] for result in results] == ["[red]A:smile:", "", "C"]
