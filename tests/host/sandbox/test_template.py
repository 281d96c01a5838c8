"""A fork of the template reaches neither the template, a sibling nor the next document."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sandboxx import Sandbox, extract
from sandboxx.sandbox import bwrap, head_start
from sandboxx.sandbox.engines.bubblewrap import template
from support.commands import EXAMPLES, sandboxes, wait_until
from support.standins import SECRET, real_root, searcher

NAMESPACES = ("user", "pid", "mnt", "ipc", "uts", "net")
MARK = "__import__('threading').Thread(target=hang, daemon=True).start()"
# Run with no filter, so that the namespaces alone have to hold.
REACH_OUT = """
import socket
def tried(action):
    try:
        action()
    except OSError:
        return False
    return True
others = range(2, 200)
os.kill(0, signal.SIGKILL)  # a process 1 ignores its own, and is alone in its group
pages(json.dumps({
    "signalled": [pid for pid in (-1, *others) if tried(lambda: os.kill(pid, signal.SIGKILL))],
    "seen": [pid for pid in others if os.path.exists(f"/proc/{pid}")],
    "unmounted /proc": ctypes.CDLL(None).umount2(b"/proc", 2) == 0,
    "connected": tried(lambda: socket.socket(socket.AF_UNIX).connect(b"\\0sibling")),
    "found a queue": ctypes.CDLL(None).msgget(42, 0) >= 0,
}))
"""
SIBLING = f"""
import socket
listener = socket.socket(socket.AF_UNIX)
listener.bind(b"\\0sibling")
listener.listen()
assert ctypes.CDLL(None).msgget(42, 0o1666) >= 0
signal.signal(signal.SIGUSR1, lambda *_: sys.modules.setdefault("released", sys))
{MARK}
while "released" not in sys.modules:
    time.sleep(0.02)
pages("unharmed")
"""


@pytest.fixture(autouse=True)
def on_bubblewrap(bubblewrap_engine):
    pass


def marked():
    """The readers that have run MARK."""
    return [pid for pid in sandboxes() if len(os.listdir(f"/proc/{pid}/task")) == 2]


def parent(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1]


def test_each_fork_has_namespaces_of_its_own(standin):
    code = f"""
        held = [os.readlink("/proc/self/ns/" + name) for name in {NAMESPACES}]
        out.metadata(title=" ".join(held))
        {MARK}
        time.sleep(1)
        pages("")
    """
    with Sandbox(jobs=2) as sandbox, ThreadPoolExecutor(2) as threads:
        calls = [threads.submit(sandbox.extract, standin(code)) for _ in range(2)]
        one, other = wait_until(lambda: len(found := marked()) == 2 and found)
        assert parent(one) == parent(other) and parent(one) in sandboxes()
        held = [name for call in calls for name in call.result().metadata["title"].split()]
    assert len(set(held)) == 2 * len(NAMESPACES)


def test_a_reader_with_no_filter_reaches_no_sibling_and_not_the_template(standin, variant_image):
    no_filter = {"runtime/confine.py": "def load_filter(): pass"}
    with variant_image(append=no_filter), Sandbox(jobs=2) as sandbox, ThreadPoolExecutor(1) as one:
        sibling = one.submit(sandbox.extract, standin(SIBLING))
        (pid,) = wait_until(marked)
        the_template = parent(pid)
        reached = json.loads(sandbox.extract(standin(REACH_OUT)).text)
        assert the_template in sandboxes()
        os.kill(int(pid), signal.SIGUSR1)
        assert (sibling.result().text, len(sibling.result().attempts)) == ("unharmed", 1)
    assert not any(reached.values()), reached


def test_a_reader_holds_nothing_of_a_running_sibling_or_of_one_before(standin):
    with ThreadPoolExecutor(1) as one, Sandbox(jobs=2) as sandbox:
        sandbox.extract(standin(f"pages({SECRET * 20_000!r})"), password=SECRET)
        one.submit(sandbox.extract, standin(f"{MARK}; hang()  # {SECRET}"), password=SECRET)
        wait_until(marked)
        found, saw_files, other_processes, _ = json.loads(
            sandbox.extract(searcher(time.time())).text
        )
    assert (found, saw_files, other_processes) == (["SEARCHER"], True, [])


def test_a_reader_leaves_no_trace_for_the_next(standin):
    look = """
        import fcntl
        from sandboxx_guest.shared import formats
        flags = [fcntl.fcntl(descriptor, fcntl.F_GETFL) for descriptor in (1, 2, 3)]
        pages(json.dumps([flags, hasattr(formats, "mark"), dict(os.environ)]))
        formats.mark = os.environ["MARK"] = "here"
        for descriptor in (1, 2, 3):
            fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
    """
    with Sandbox(jobs=1) as sandbox:
        first, *later = (sandbox.extract(standin(look)).text for _ in range(3))
    assert "false" in first and later == [first] * 2


def test_the_template_is_renewed_and_one_that_was_killed_is_replaced(standin, monkeypatch):
    monkeypatch.setattr(template, "MOST_FORKS", 3)
    layout = standin("pages(str(hash('x')))")  # the seed is the template's
    with Sandbox(jobs=1) as sandbox:
        seeds = [sandbox.extract(layout).text for _ in range(7)]
        assert 2 <= len(set(seeds)) <= 3
        for pid in sandboxes():
            os.kill(int(pid), signal.SIGKILL)
        wait_until(lambda: not sandboxes())
        after = sandbox.extract(layout)
    assert after.status == "ok" and after.text not in seeds


def test_where_it_cannot_fork_each_sandbox_is_a_bubblewrap(variant_image):
    forked = extract(EXAMPLES / "invoice.pdf")
    denied = "def fork_into(_): raise PermissionError('no nested namespaces')"
    with variant_image(append={"runtime/kernel.py": denied}), Sandbox() as sandbox:
        results = [sandbox.extract(EXAMPLES / "invoice.pdf") for _ in range(2)]
    assert [(r.text, len(r.attempts)) for r in results] == [(forked.text, 1)] * 2


@pytest.mark.parametrize(("guessed", "starts"), [("the image", 1), ("another", 2)])
def test_a_head_start_is_taken_only_for_the_same_image(monkeypatch, tmp_path, guessed, starts):
    root = real_root() if guessed == "the image" else tmp_path / "root-other"
    root.mkdir(exist_ok=True)
    commands, start = [], bwrap.start_template
    monkeypatch.setattr(bwrap, "start_template", lambda w: commands.append(w) or start(w))
    monkeypatch.setattr(head_start, "_newest_root", lambda: str(root))
    head_start.begin("pdf")
    try:
        assert extract(EXAMPLES / "invoice.pdf").text.startswith("Rechnung")
    finally:
        head_start.end()
    assert len(commands) == starts and str(real_root()) in commands[-1]
