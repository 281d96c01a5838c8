"""Limits on memory, CPU and processes, from cgroups that a run makes for its sandboxes.

A run has one cgroup in each hierarchy, which it keeps locked, and below it one for each sandbox. An
empty one serves the next sandbox, since making and removing them is slow.
"""

import errno
import fcntl
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sandboxx.sandbox.engines.base import Limits
from sandboxx.sandbox.engines.bubblewrap import hierarchies
from sandboxx.sandbox.engines.bubblewrap.hierarchies import Place

_RUN = re.compile(r"sandboxx-[0-9a-f]{16}")
_PERIOD = 100_000
_EMPTYING_SECONDS = 2


def _read(path: str) -> bytes:
    """Three times quicker than `open`, and this is on every document's way."""
    file = os.open(path, os.O_RDONLY)
    try:
        return os.read(file, 4096)
    finally:
        os.close(file)


class Cgroup:
    """One sandbox's. `folders` has the folder of each controller."""

    def __init__(self, run: "Cgroups", folders: Mapping[str, Path], limits: Limits) -> None:
        self.limits = limits
        self._run, self._folders = run, folders
        # A thread that moves itself through v1's `tasks` takes no lock that the whole host shares.
        members = "cgroup.procs" if run.is_unified else "tasks"
        self._member_lists = [f"{folder}/{members}" for folder in set(folders.values())]
        events = "memory.events" if run.is_unified else "memory.oom_control"
        self._events = f"{folders['memory']}/{events}"
        self._count = f"{folders['pids']}/pids.current"
        for folder in set(folders.values()):
            folder.mkdir()
        self._limit_v2() if run.is_unified else self._limit_v1()
        self._set("pids.max", limits.pids)
        self._kills_before = self._kills()

    @contextmanager
    def member_lists(self) -> Iterator[list[int]]:
        """Descriptors through which a sandbox can move itself in."""
        with ExitStack() as stack:
            opened = []
            for path in self._member_lists:
                opened.append(os.open(path, os.O_WRONLY))
                stack.callback(os.close, opened[-1])
            yield opened

    def has_killed(self) -> bool:
        """Whether the kernel has killed a process of this sandbox for want of memory."""
        return self._kills() > self._kills_before

    def claim(self) -> bool:
        """For a new sandbox, unless something of the last is still in it."""
        self._kills_before = self._kills()
        return not int(_read(self._count))

    def release(self) -> None:
        self._run.keep(self)

    def _kills(self) -> int:
        found = re.search(rb"^oom_kill (\d+)", _read(self._events), re.MULTILINE)
        if not found:
            raise OSError(errno.ENOSYS, "the kernel does not count its kills")
        return int(found[1])

    def _has(self, name: str) -> bool:
        return (self._folders[name.partition(".")[0]] / name).exists()

    def _set(self, name: str, value: object) -> None:
        hierarchies.write(self._folders[name.partition(".")[0]] / name, value)

    def _limit_v2(self) -> None:
        self._set("memory.max", self.limits.memory)
        if self._has("memory.swap.max") or len(_read("/proc/swaps").splitlines()) > 1:
            self._set("memory.swap.max", 0)
        self._set("cpu.max", f"{round(self.limits.cpus * _PERIOD)} {_PERIOD}")

    def _limit_v1(self) -> None:
        self._set("memory.limit_in_bytes", self.limits.memory)
        if self._has("memory.memsw.limit_in_bytes"):
            self._set("memory.memsw.limit_in_bytes", self.limits.memory)
        else:
            self._set("memory.swappiness", 0)
        if b"oom_kill_disable 1" in _read(self._events):  # inherited; a reader would hang instead
            self._set("memory.oom_control", 0)
        self._set("cpu.cfs_period_us", _PERIOD)
        try:
            self._set("cpu.cfs_quota_us", round(self.limits.cpus * _PERIOD))
        except OSError as error:
            if error.errno != errno.EINVAL:  # which says that a tighter quota holds from above
                raise


class Cgroups:
    """One run's. Safe across threads."""

    def __init__(self, place: Place) -> None:
        self.is_unified = place.is_unified
        self.launcher = place.launcher
        self._lock = threading.Lock()
        self._idle: list[Cgroup] = []
        self._made = 0
        name = f"sandboxx-{os.urandom(8).hex()}"
        self._folders = {controller: top / name for controller, top in place.folders.items()}
        with ExitStack() as stack:
            stack.callback(place.close)
            for folder in set(self._folders.values()):
                stack.enter_context(_owned(folder))
                if self.is_unified:
                    hierarchies.hand_down(folder)
            self._held = stack.pop_all()

    def take(self, limits: Limits) -> Cgroup:
        with self._lock:
            for cgroup in reversed(self._idle):
                if cgroup.limits == limits and cgroup.claim():
                    self._idle.remove(cgroup)
                    return cgroup
            self._made += 1
            name = str(self._made)
        return Cgroup(self, {key: top / name for key, top in self._folders.items()}, limits)

    def keep(self, cgroup: Cgroup) -> None:
        with self._lock:
            self._idle.append(cgroup)

    def close(self) -> None:
        self._held.close()


def create(limits: Limits) -> Cgroups | None:
    """None where these limits cannot be had from cgroups."""
    with suppress(OSError), ExitStack() as stack:
        if place := hierarchies.find():
            run = Cgroups(place)
            stack.callback(run.close)
            run.take(limits).release()
            stack.pop_all()
            return run
    return None


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _owned(folder: Path) -> Iterator[None]:
    """The lock tells a live run's cgroup from a dead one's. No other user can open it."""
    with ExitStack() as stack:
        while not folder.exists():  # another run may sweep it away before it is locked
            folder.mkdir(0o700)
            with suppress(FileNotFoundError):
                stack.enter_context(_locked(folder, fcntl.LOCK_EX))
        try:
            yield
        finally:
            with suppress(OSError):  # the next run removes it
                _remove(folder)


def _remove(run: Path) -> None:
    """Processes that were killed a moment ago may still be on their way out."""
    give_up = time.monotonic() + _EMPTYING_SECONDS
    for folder in [*filter(Path.is_dir, run.iterdir()), run]:
        while True:
            try:
                os.rmdir(folder)
                break
            except OSError as error:
                if error.errno != errno.EBUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.005)


def remove_orphans() -> list[str]:
    """Those of dead runs that were started in the same cgroup as this one."""
    removed = set()
    for top in set(hierarchies.own_folders().values()):
        for folder in top.glob("sandboxx-*"):
            if _RUN.fullmatch(folder.name):
                with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    _remove(folder)
                    removed.add(f"cgroup {folder.name}")
    return sorted(removed)
