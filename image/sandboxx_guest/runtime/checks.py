"""The doctor's checks, as run inside a sandbox. Each reports what it found; the host judges.

They run without the reader's seccomp filter, which would hide a gap in the engine's own walls.
"""

import contextlib
import ctypes
import os
import socket
import threading
import time
from collections.abc import Callable

from sandboxx_guest.runtime import confine, inspection

_TESSDATA = "/opt/sandboxx/tessdata"


def _works(action: Callable[[], object]) -> bool:
    try:
        action()
    except OSError:
        return False
    return True


def _network(port: int) -> dict[str, object]:
    """The port is that of a listener which the doctor opened on the host's loopback."""
    return {
        "reached": _works(lambda: socket.create_connection(("127.0.0.1", port), 1).close()),
        "interfaces": [name for _, name in socket.if_nameindex()],
    }


def _writable(folder: str) -> bool:
    path = os.path.join(folder, f"sandboxx-doctor-{os.urandom(8).hex()}")
    if not _works(lambda: os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY))):
        return False
    os.unlink(path)
    return True


def _files() -> dict[str, object]:
    folders = {"/", "/tmp", "/dev/shm", *(f"/{name}" for name in os.listdir("/"))}
    # Inside a container, bubblewrap can give its sandboxes no /proc.
    with contextlib.suppress(FileNotFoundError), open("/proc/self/mounts") as mounts:
        folders.update(line.split()[1] for line in mounts)
    return {
        "tried": len(folders),
        "writable": sorted(filter(_writable, folders))[:10],
        "read_only": inspection.protections()["read_only"],
    }


def _models() -> list[str]:
    names = os.listdir(_TESSDATA) if os.path.isdir(_TESSDATA) else []
    return sorted(name.removesuffix(".traineddata") for name in names)[:300]


def _owns_devices() -> bool:
    """Root owns them. Nested namespaces hide the true uid, but only an owner may ask O_NOATIME."""
    return os.stat(os.devnull).st_uid == os.getuid() and _works(
        lambda: os.close(os.open(os.devnull, os.O_RDONLY | os.O_NOATIME))
    )


def _identity() -> dict[str, object]:
    return {
        **inspection.protections(),
        "owns_devices": _owns_devices(),
        "environment": sorted(name for name, value in os.environ.items() if value)[:50],
        "models": _models(),
    }


def _fork() -> None:
    if not os.fork():
        os._exit(0)


def _memory_file() -> None:
    """Through the C library, since conda's and uv's Pythons have no os.memfd_create."""
    if ctypes.CDLL(None).memfd_create(b"doctor", 0) < 0:
        raise OSError


def _seccomp() -> dict[str, object]:
    confine.load_filter()
    calls: dict[str, Callable[[], object]] = {
        "socket": socket.socket,
        "fork": _fork,
        "open for writing": lambda: os.open(os.devnull, os.O_WRONLY),
        "memfd_create": _memory_file,
        "signal the supervisor": lambda: os.kill(1, 0),
    }
    return {"tried": list(calls), "allowed": [name for name in calls if _works(calls[name])]}


def _memory(size: int) -> dict[str, object]:
    held: list[bytes] = []
    with contextlib.suppress(MemoryError):
        while len(held) << 24 < size:
            held.append(b"x" * (1 << 24))
    reached = len(held) << 24
    held.clear()
    return {"reached": reached}


def _processes(count: int) -> dict[str, object]:
    threading.stack_size(1 << 16)  # so that it is not the memory limit that stops them
    started = 0
    with contextlib.suppress(RuntimeError):
        while started < count:
            threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
            started += 1
    return {"started": started}


def _hang(seconds: float) -> dict[str, object]:
    time.sleep(seconds)
    return {}


CHECKS: dict[str, Callable[..., dict[str, object]]] = {
    "network": _network,
    "files": _files,
    "identity": _identity,
    "seccomp": _seccomp,
    "memory": _memory,
    "processes": _processes,
    "hang": _hang,
}
