"""The bubblewrap engine: namespaces and rlimits, with no daemon and no root."""

import hashlib
import os
import select
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sandboxx.config.settings import Settings
from sandboxx.image import roots
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.protocol.fields import Fields
from sandboxx.sandbox.engines.base import ENVIRONMENT, NOBODY, Box, Engine, Limits, command, within

_READ_SIZE = 1 << 18
_QUIT_SECONDS = 2


def arguments(root: Path) -> list[str]:
    return [
        *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
        *("--unshare-cgroup-try", "--as-pid-1", "--die-with-parent", "--new-session"),
        *("--uid", str(NOBODY), "--gid", str(NOBODY), "--cap-drop", "ALL"),
        *("--hostname", "sandboxx", "--ro-bind", str(root), "/", "--proc", "/proc", "--chdir", "/"),
        *("--dev-bind", "/dev/null", "/dev/null", "--dev-bind", "/dev/urandom", "/dev/urandom"),
        *(word for pair in ENVIRONMENT.items() for word in ("--setenv", *pair)),
    ]


def outer_user() -> dict[str, Any]:
    """Started by root, the sandbox's user would be root on the host, so root is dropped first."""
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


class BubblewrapBox(Box):
    def __init__(self, words: list[str], limits: Limits) -> None:
        self._limits = limits
        pipe = subprocess.PIPE
        try:
            # In a session of its own, a terminal's Ctrl-C reaches the host alone, which cleans up.
            self._process = subprocess.Popen(
                words,
                **{"stdin": pipe, "stdout": pipe, "stderr": pipe, **outer_user()},
                env={},
                cwd="/",
                start_new_session=True,
            )
        except OSError as error:
            raise EngineError(f"bubblewrap cannot be started: {error.strerror}") from None
        process = self._process
        self._pipes = [pipe for pipe in (process.stdin, process.stdout, process.stderr) if pipe]
        self._in, self._out, self._err = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self._in, self._err):
            os.set_blocking(descriptor, False)

    def transfer(self, outgoing: memoryview, seconds: float) -> tuple[int, bytes | None]:
        poll = select.poll()
        poll.register(self._out, select.POLLIN)
        if outgoing:
            poll.register(self._in, select.POLLOUT)
        ready = dict(poll.poll(seconds * 1000))
        sent = 0
        if self._in in ready:
            try:
                sent = os.write(self._in, outgoing)
            except BrokenPipeError:
                sent = len(outgoing)  # its output will tell what became of it
        return sent, os.read(self._out, _READ_SIZE) if self._out in ready else None

    def wait(self) -> int:
        """The supervisor quits when its stdin closes. A kill would leave it for init to reap."""
        try:
            status = self._process.wait(_QUIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            status = self._process.wait()
        if not self._pipes[2].closed:
            self.keep_stderr(self._pipes[2].read(1 << 16) or b"")
        return int(status if status >= 0 else 128 - status)

    def destroy(self) -> None:
        for pipe in self._pipes:
            pipe.close()
        self.wait()

    def missing_limits(self, hello: Fields) -> list[str]:
        return [] if within(hello, "address_space", self._limits.memory) else ["the memory limit"]


class BubblewrapEngine(Engine):
    name = "bubblewrap"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._root = Path()
        self._holds = ExitStack()
        self._program = shutil.which("bwrap") or ""
        if not self._program:
            raise EngineError(
                "no sandbox is to be had: install bubblewrap (`apt-get install bubblewrap` or"
                " `dnf install bubblewrap`), or set up Docker"
            )

    def prepare(self, deadline: Deadline) -> str:
        if not self._settings.image:
            self._root = roots.ensure(self._settings.build, deadline)
            self._holds.callback(os.close, roots.hold(self._root))
            return roots.image_name(self._root)
        self._root = Path(self._settings.image).resolve()
        try:
            status = (self._root / "opt/sandboxx/seccomp.bpf").stat()
        except OSError:
            raise EngineError(
                f"{self._root} is no sandbox root; name what `sandboxx image build` prints"
            ) from None
        return hashlib.sha256(os.fsencode(f"{self._root} {status.st_mtime_ns}")).hexdigest()

    def launch(self, limits: Limits, *, preload: bool) -> Box:
        supervisor = command(preload=preload, address_space=limits.memory, threads=limits.pids)
        return BubblewrapBox([self._program, *arguments(self._root), *supervisor], limits)

    def describe(self) -> str:
        return (
            f"bubblewrap on {self._root}; limits are rlimits (address space, CPU time, threads),"
            " so --cpus does not apply"
        )

    def image(self) -> str:
        return str(self._root)

    def close(self) -> None:
        self._holds.close()
