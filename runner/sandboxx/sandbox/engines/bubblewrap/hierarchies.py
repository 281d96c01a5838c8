"""Finding a cgroup below which this process may make its own."""

import os
import select
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sandboxx.sandbox import head_start

CONTROLLERS = ("memory", "cpu", "pids")
SYSTEMD = Path("/run/systemd/system")  # there while systemd runs the host
_LEAF = "sandboxx-host"
_SYSTEMD_SECONDS = 5
_BUS_VARIABLES = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")


class Place(NamedTuple):
    folders: Mapping[str, Path]  # by controller
    launcher: tuple[str, ...] = ()  # what must start a process that is to move itself there
    holder: "subprocess.Popen[bytes] | None" = None  # a scope of systemd's lasts as long as this

    @property
    def is_unified(self) -> bool:
        return (self.folders["memory"] / "cgroup.controllers").exists()

    def close(self) -> None:
        if self.holder:
            with self.holder:
                self.holder.kill()


def write(path: Path, value: object) -> None:
    file = os.open(path, os.O_WRONLY)
    try:
        os.write(file, str(value).encode())
    finally:
        os.close(file)


def hand_down(folder: Path) -> None:
    """Under v2, a cgroup has only the controllers that its parent passes on."""
    write(folder / "cgroup.subtree_control", " ".join(f"+{name}" for name in CONTROLLERS))


def _lines(path: str) -> list[str]:
    with open(path, errors="surrogateescape") as file:
        return file.read().splitlines()


def _folders_of(pid: int | str) -> dict[str, Path]:
    """A process's cgroup for each controller that is mounted."""
    paths: dict[str, Path] = {}  # the unified hierarchy has no name
    for line in _lines(f"/proc/{pid}/cgroup"):
        _, names, path = line.split(":", 2)
        paths |= dict.fromkeys(names.split(","), Path(path))
    folders = {}
    for line in _lines("/proc/self/mountinfo"):
        mount, _, filesystem = line.partition(" - ")
        kind, options = filesystem.split(" ")[0], filesystem.split(" ")[-1].split(",")
        root, point = mount.split(" ")[3:5]
        for name in CONTROLLERS if kind in ("cgroup", "cgroup2") else ():
            mounted_here = name not in paths if kind == "cgroup2" else name in options
            own = paths.get(name, paths.get(""))
            if mounted_here and own and own.is_relative_to(root) and ".." not in own.parts:
                folders[name] = Path(point, own.relative_to(root))
    return folders


def own_folders() -> dict[str, Path]:
    try:
        folders = _folders_of("self")
    except OSError:
        return {}
    return {name: path.parent if path.name == _LEAF else path for name, path in folders.items()}


def _lists_all(path: Path) -> bool:
    return set(CONTROLLERS) <= set(path.read_text().split())


def _is_ours_to_divide(folder: Path) -> bool:
    """Unless systemd has delegated a cgroup, it goes on putting processes right into it."""
    for mark in ("user.delegate", "trusted.delegate"):
        with suppress(OSError):
            return os.getxattr(folder, mark) == b"1"
    return not SYSTEMD.exists() or folder.stat().st_uid != folder.parent.stat().st_uid


def _divide(folder: Path, only_member: int) -> bool:
    """Under v2, a cgroup that passes controllers on may hold no process, so that one moves down."""
    if _lists_all(folder / "cgroup.subtree_control"):
        return True
    alone = (folder / "cgroup.procs").read_text().split() == [str(only_member)]
    if not alone or not _lists_all(folder / "cgroup.controllers"):
        return False
    (folder / _LEAF).mkdir(exist_ok=True)
    write(folder / _LEAF / "cgroup.procs", only_member)
    hand_down(folder)
    return True


def _scope() -> Place | None:
    """Ask systemd for a delegated scope, and keep it by a `cat` that ends with this process."""
    systemd_run, cat, env = (shutil.which(name) for name in ("systemd-run", "cat", "env"))
    is_root = os.geteuid() == 0
    bus = [f"{name}={os.environ[name]}" for name in _BUS_VARIABLES if name in os.environ]
    if not (SYSTEMD.exists() and systemd_run and cat and env and (is_root or bus)):
        return None
    manager = "--system" if is_root else "--user"
    in_scope = (env, "-i", *bus, systemd_run, manager, "--scope", "--quiet", "--collect")
    holder = subprocess.Popen(
        [*in_scope, "--property=Delegate=yes", cat],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd="/",
        start_new_session=True,
    )
    assert holder.stdin and holder.stdout
    with suppress(OSError, KeyError):
        holder.stdin.write(b"\n")  # it comes back once `cat` runs, which is inside the scope
        poll = select.poll()
        poll.register(holder.stdout, select.POLLIN)
        if poll.poll(_SYSTEMD_SECONDS * 1000) and holder.stdout.read(1):
            folders = _folders_of(holder.pid)
            if _divide(folders["memory"], holder.pid):
                # A user may move only processes that are already under the user's own systemd.
                return Place(folders, () if is_root else (*in_scope, env, "-i"), holder)
    Place({}, holder=holder).close()
    return None


def find() -> Place | None:
    """This process's own cgroups if it may write to them, or else under v2 a scope of systemd's."""
    own = Place(own_folders())
    if len(own.folders) < len(CONTROLLERS):
        return None
    writable = all(os.access(folder, os.W_OK) for folder in own.folders.values())
    if not own.is_unified:
        return own if writable else None
    folder = own.folders["memory"]
    with suppress(OSError):
        if writable and _is_ours_to_divide(folder):
            if not _lists_all(folder / "cgroup.subtree_control"):
                head_start.end()  # its processes are in this cgroup too
            if _divide(folder, os.getpid()):
                return own
    return _scope()
