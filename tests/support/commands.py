"""Running the real command, and looking for what it leaves behind."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import docker

PROJECT = Path(__file__).parents[2]
EXAMPLES = PROJECT / "examples"
FILES = PROJECT / "tests/guest/files"
COMMAND = [sys.executable, "-m", "sandboxx"]


class Finished:
    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out.decode(), err.decode()
        assert "Traceback" not in self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    def __repr__(self):
        return f"exit {self.code}, stdout {self.out[:500]!r}, stderr {self.err[-1000:]!r}"


def start(*arguments, env=None, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1} | options
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], env=os.environ | (env or {}), **options
    )


def finish(process, input=None, timeout=180):
    try:
        out, err = process.communicate(input, timeout)
    finally:
        process.kill()
    return Finished(process.returncode, out or b"", err or b"")


def run(*arguments, input=None, timeout=180, **options):
    stdin = {} if input is None else {"stdin": subprocess.PIPE}
    return finish(start(*arguments, **stdin, **options), input, timeout)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return found


def _descendants(pid):
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                yield child
                yield from _descendants(child)


def sandboxes(*, running=False):
    """The containers of the engine in use, or bubblewrap's supervisors and readers."""
    if os.environ["SANDBOXX_ENGINE"] == "docker":
        with docker.from_env().api as api:
            found = api.containers(all=not running, filters={"label": "sandboxx.owner"})
        return {container["Id"] for container in found}
    pids = set()
    for pid in _descendants(os.getpid()):  # orphans too, since the tests adopt them
        with suppress(OSError):
            if Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"/opt/python/"):
                pids.add(pid)
    return pids


def kill_sandboxes(host):
    """Bubblewrap's, with their template."""
    for pid in sandboxes() & set(_descendants(host.pid)):
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
