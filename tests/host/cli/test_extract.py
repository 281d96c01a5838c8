"""`sandboxx extract` as its users call it."""

import hashlib
import os
import random
import signal
import subprocess

import pytest

import sandboxx
from generators import ordinary
from support.commands import EXAMPLES, finish, run, sandboxes, start, wait_until

INVOICE = EXAMPLES / "invoice.pdf"
KEYS = [
    *("schema", "file", "sha256", "status", "reason", "message", "retryable", "engine", "format"),
    *("page_count", "text", "truncated", "cached", "pages", "warnings", "attempts"),
    *("metadata", "active", "children"),
]


def one_line(finished, code, *words):
    assert (finished.code, finished.out) == (code, "")
    assert finished.err.count("\n") == 1
    assert all(word in finished.err for word in words), finished


def test_prints_utf8_whatever_the_locale(engine):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = run("extract", INVOICE, env=ascii_only)
    assert (done.code, done.err) == (0, "")
    assert {"Rechnung", "Übung"} <= set(done.out.replace(",", " ").replace(".", " ").split())


def test_json_follows_the_contract():
    result = run("extract", "--json", INVOICE).json
    assert list(result) == KEYS
    assert result["sha256"] == hashlib.sha256(INVOICE.read_bytes()).hexdigest()
    assert (result["schema"], result["status"], result["format"]) == (1, "ok", "pdf")
    assert [list(page) for page in result["pages"]] == [
        ["number", "label", "start", "end", "reader"]
    ] * result["page_count"]
    texts = [result["text"][page["start"] : page["end"]] for page in result["pages"]]
    assert "\n\n".join(texts) == result["text"]
    (attempt,) = result["attempts"]
    assert list(attempt) == ["reader", "outcome", "seconds", "cpu_seconds", "peak_memory"]
    assert attempt["peak_memory"] > 1 << 20
    assert result | {"attempts": []} == sandboxx.extract(INVOICE).to_dict() | {"attempts": []}


def test_stdin_and_wrong_names_give_the_same_text(tmp_path):
    data = (EXAMPLES / "letter.docx").read_bytes()
    piped = run("extract", "-", "--json", input=data).json
    assert (piped["file"], piped["format"]) == ("-", "docx")
    for name in ("letter.pdf", "letter.doc", "letter"):
        (tmp_path / name).write_bytes(data)
        assert sandboxx.extract(tmp_path / name).text == piped["text"] != ""


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "unsupported"),
        (random.Random(1).randbytes(5000), "unsupported"),
        (ordinary.docx(5)[:-300], "corrupt"),
    ],
    ids=["empty", "random", "cut off"],
)
def test_unreadable_is_exit_2_and_leaves_the_output_alone(tmp_path, data, reason):
    (tmp_path / "in").write_bytes(data)
    (tmp_path / "out").write_text("before")
    one_line(run("extract", tmp_path / "in", "-o", tmp_path / "out"), 2, reason)
    assert (tmp_path / "out").read_text() == "before"


def test_a_missing_path_or_a_folder_is_66(tmp_path):
    one_line(run("extract", tmp_path), 66, "folder")
    name = os.fsdecode(b"gone\x1b]0;x\x07\n[red]\xff.pdf")
    done = run("extract", name)
    one_line(done, 66, "[red]", "No such file")
    assert "\x1b" not in done.err
    result = run("extract", "--json", name).json
    assert list(result) == KEYS
    assert (result["file"], result["status"], result["reason"]) == (name, "error", "input")


def test_too_large_is_refused_unread_and_with_no_engine(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(1 << 40)
    no_engine = {"SANDBOXX_ENGINE": "docker", "DOCKER_HOST": f"unix://{tmp_path}/none"}
    one_line(run("extract", tmp_path / "huge", env=no_engine), 2, "too_large", "--max-input")
    process = start("extract", "-", "--max-input", "1k", stdin=subprocess.PIPE, env=no_engine)
    process.stdin.write(b"x" * 1025)
    process.stdin.flush()
    assert process.wait(30) == 2  # with the pipe still open
    one_line(finish(process), 2, "too_large")


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--memory", "lots"], "--memory"),
        (["--timeout", "0"], "--timeout"),
        (["--pages", "5-2"], "pages"),
        (["--engine", "none"], "--engine"),
        (["--no-such-flag"], "--no-such-flag"),
        (["--password-file", "absent"], "--password-file"),
        (["-o", INVOICE], "--output"),
    ],
)
def test_wrong_usage_is_64(arguments, word):
    one_line(run("extract", INVOICE, *arguments), 64, word)


def test_an_engine_that_does_not_answer_is_69_and_nothing_is_read(tmp_path):
    environment = {"SANDBOXX_ENGINE": "auto", "DOCKER_HOST": f"unix://{tmp_path}/none"}
    one_line(run("extract", INVOICE, env=environment), 69, "does not answer")
    result = run("extract", "--json", INVOICE, env=environment).json
    assert (result["reason"], result["attempts"], result["text"]) == ("engine", [], "")


def test_output_file_is_replaced_whole_and_keeps_its_mode(tmp_path):
    out = tmp_path / "out.txt"
    out.touch(0o600)
    done = run("extract", INVOICE, "-o", out)
    assert (done.code, done.out, done.err) == (0, "", "")
    assert "Rechnung" in out.read_text("utf-8")
    assert (out.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [out])
    one_line(run("extract", INVOICE, "-o", tmp_path / "no/out.txt"), 74, "cannot be written")


def test_a_full_disk_is_74_and_a_closed_pipe_is_quiet():
    with open("/dev/full", "wb") as full:
        one_line(run("extract", INVOICE, stdout=full), 74, "No space")
    reading, writing = os.pipe()
    os.close(reading)
    done = run("extract", INVOICE, stdout=writing)
    os.close(writing)
    assert (done.code, done.err) == (0, "")


def test_text_is_cut_on_a_character_boundary(main_engine, standin):
    document = standin("pages('ab', 'é😀' * 100, 'never')")
    done = run("extract", "-", "--json", "--max-text", "9", input=document)
    result = done.json
    assert (done.code, result["text"], result["truncated"]) == (0, "ab\n\né😀é😀é", True)
    assert (result["page_count"], [page["number"] for page in result["pages"]]) == (3, [1, 2])
    assert [(w["code"], w["pages"]) for w in result["warnings"]] == [("truncated", [2])]
    assert "truncated (page 2)" in done.err


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_removes_the_sandbox(main_engine, standin, tmp_path, number, code):
    (tmp_path / "hang").write_bytes(standin("hang()"))
    before = sandboxes()
    process = start("extract", tmp_path / "hang")
    wait_until(lambda: sandboxes() - before)
    process.send_signal(number)
    process.send_signal(number)
    done = finish(process)
    assert (done.code, done.out, done.err) == (code, "", "")


def test_password_comes_from_a_file_or_a_variable(standin, tmp_path):
    document = standin("pages(repr(document.password))")
    (tmp_path / "secret").write_bytes("\ufeff gü te \r\nsecond line".encode())
    done = run("extract", "-", "-v", "--password-file", tmp_path / "secret", input=document)
    assert done.out == "' gü te '\n"
    assert "pymupdf: ok" in done.err and "gü" not in done.err
    assert run("extract", "-", input=document, env={"SANDBOXX_PASSWORD": "x"}).out == "'x'\n"


def test_version_help_and_completion():
    assert run("--version").out == f"sandboxx {sandboxx.__version__}\n"
    assert "sandboxx extract report.pdf" in run("extract", "--help").out
    words = {"COMP_WORDS": "sandboxx extract --max-t", "COMP_CWORD": "2"}
    assert run(env={"_SANDBOXX_COMPLETE": "complete_bash", **words}).out == "--max-text\n"
