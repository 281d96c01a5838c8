"""A reader that a document has taken over can neither harm nor fool the host."""

import json
import subprocess
import sys

import pytest

from generators.writers.pdf import Pdf
from sandboxx import extract
from support.commands import COMMAND, run

OPEN_PAGE = "out.pages(1); record(wire.PAGE, number=1)\n"
WHOLE = "pages('forged'); record(wire.END, outcome='ok', message='')\n"
# Name: code, and the reason that the host must give.
CASES = {
    "hangs": ("hang()", "timeout"),
    "spins": ("while True: pass", "timeout"),
    "closes its pipes": ("os.close(2); os.close(3); hang()", "timeout"),
    "drips": (OPEN_PAGE + "while True: record(wire.TEXT, b'x'); time.sleep(0.05)", "timeout"),
    "floods stdout": ("while True: os.write(1, b'x' * 65536)", "timeout"),
    "floods stderr": ("while True: os.write(2, b'x' * 65536)", "timeout"),
    "floods text": (OPEN_PAGE + "while True: record(wire.TEXT, b'x' * 65536)", "crash"),
    "floods blanks": (OPEN_PAGE + "while True: record(wire.TEXT, b' ' * 65536)", "crash"),
    "floods warnings": (
        "for n in range(9999): record(wire.WARNING, code='damaged', message=str(n))",
        "crash",
    ),
    "claims 4 GiB": (OPEN_PAGE + "send(wire.HEADER.pack(wire.TEXT, 2**32 - 1)); hang()", "crash"),
    "sends bad UTF-8": (OPEN_PAGE + "record(wire.TEXT, b'\\xff\\xed\\xa0\\x80'); hang()", "crash"),
    "counts a million pages": ("record(wire.COUNT, pages=10**6, encrypted=False); hang()", "crash"),
    "sends a million pages": (
        "out.pages(9)\nfor n in range(10**6):"
        " record(wire.PAGE, number=n + 1); record(wire.PAGE_END, cut=False)",
        "crash",
    ),
    "nests JSON": ("record(wire.COUNT, b'[' * 8000); hang()", "crash"),
    "names another reader": ("record(wire.READER, format='pdf', reader='\"} 1'); hang()", "crash"),
    "forges an end and hangs": (WHOLE + "hang()", "timeout"),
    "forges an end and dies": (WHOLE + "segfault()", "crash"),
    "forges an end and exits 2": (WHOLE + "os._exit(2)", "crash"),
    "ends before its pages": (
        "out.pages(2); record(wire.END, outcome='ok', message=''); os._exit(0)",
        "crash",
    ),
    "forges the supervisor's report": (
        WHOLE + "record(wire.EXIT, status=0, cpu_seconds=0, peak_memory=0); hang()",
        "crash",
    ),
    "exits 0 with no end": ("pages('text'); os._exit(0)", "crash"),
    "exits 2 with no end": ("os._exit(2)", "crash"),
}
PEAK = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def exit_code_and_peak(*arguments, stdin=None):
    command = [sys.executable, "-c", PEAK, *COMMAND, "extract", "--json", *arguments]
    return tuple(map(int, subprocess.check_output(command, stdin=stdin).split()))


@pytest.mark.parametrize("name", CASES)
def test_it_ends_as_a_retryable_failure(main_engine, standin, name):
    code, reason = CASES[name]
    result = extract(
        standin(code), attempts=1, timeout=0.7 if reason == "timeout" else 30, max_text="1m"
    )
    assert (result.status, result.reason) == ("failed", reason)
    assert len(result.text) <= 1 << 20 and len(result.pages) <= 9


def test_one_that_never_reads_is_timed_out(main_engine, variant_image):
    deaf = "def _do(*_): __import__('time').sleep(99)\n"
    with variant_image(append={"runtime/reader_process.py": deaf}):
        result = extract(bytes(32 << 20), attempts=1, timeout=1)
    assert (result.status, result.reason) == ("failed", "timeout")


def test_a_sandbox_that_starts_no_reader_is_not_the_documents_fault(main_engine, variant_image):
    frozen = "def run(*_, **__): __import__('time').sleep(99)\n"
    with variant_image(append={"runtime/reader_process.py": frozen}):
        result = extract(b"%PDF", timeout=2)
    assert (result.status, result.reason, result.attempts) == ("error", "engine", ())


def test_escape_sequences_reach_no_output(standin):
    code = r"""
        evil = "a\x1b]0;title\x07\x9b31m\u202e\r\x00b"
        out.pages(1)
        record(wire.PAGE, number=1, label=evil + "\ud800")
        record(wire.TEXT, evil.encode())
        record(wire.WARNING, code="damaged", message=evil + "\n[red]")
        record(wire.PAGE_END, cut=False)
        os.write(2, evil.encode())
    """
    done = run("extract", "-", "--json", input=standin(code))
    assert (done.code, done.json["text"]) == (0, "a ]0;title 31m b")
    assert done.err == "sandboxx: -: warning: damaged (page 1): a ]0;title 31m b [red]\n"
    assert json.dumps(done.json["pages"][0]["label"]) == r'"a ]0;title 31m b\\ud800"'


@pytest.mark.parametrize("piped", [False, True])
def test_host_memory_with_the_largest_input(docker_engine, tmp_path, piped):
    pdf = Pdf()
    pdf.text_page("little text")
    pdf.encoded(bytes((128 << 20) - 2000), "")
    (tmp_path / "big.pdf").write_bytes(pdf.save())
    with open(tmp_path / "big.pdf", "rb") as file:
        code, peak = exit_code_and_peak("-" if piped else file.name, stdin=file)
    assert code == 0 and peak < 100e6


def test_host_memory_with_the_longest_names_of_children(docker_engine, standin, tmp_path):
    code = """
        for n in range(30_000):
            out.unread_child(f"{n:\U0001f9a6>1024}", 0, "corrupt", f"{n:\U0001f9a6>300}")
        pages("top")
    """
    (tmp_path / "in").write_bytes(standin(code))
    code, peak = exit_code_and_peak(tmp_path / "in", "--max-text", "1000")
    assert code == 0 and peak < 100e6


@pytest.mark.parametrize(
    ("full", "letters", "asked"),
    [
        pytest.param(100_000, 1, ["1-", "1-"], id="text on every page, then a cache hit"),
        pytest.param(1, 40_000, ["1-"], id="one page that hardly compresses"),
        pytest.param(1, 1, ["2-", "1-"], id="a cut page before a cached one"),
    ],
)
def test_host_memory_with_the_most_that_a_reader_can_send(
    docker_engine, standin, tmp_path, full, letters, asked
):
    """The last `full` pages share all the text allowed. The crash has the last page sent twice."""
    code = f"""
        import random
        random.seed(1)
        text = "".join(chr(0x20000 + random.randrange({letters})) for _ in range(50_000))
        for number in out.pages(100_000):
            record(wire.PAGE, number=number, label=text[:100])
            for n in random.sample(range(64), 4):
                record(wire.WARNING, code="damaged", message=str(n))
            cut = number == 1 and {"2-" in asked}
            size = {(16 << 20) // full - 2} * (cut or number > {100_000 - full})
            for start in range(0, size, len(text)):
                record(wire.TEXT, text[: size - start].encode())
            record(wire.PAGE_END, cut=cut)
            if cut:
                break
        reader == "pymupdf" and segfault()
    """
    (tmp_path / "in").write_bytes(standin(code))
    for pages in asked:
        code, peak = exit_code_and_peak(tmp_path / "in", "--cache", tmp_path, "--pages", pages)
        assert code == 0 and peak < 100e6 + 6 * (16 << 20), peak
