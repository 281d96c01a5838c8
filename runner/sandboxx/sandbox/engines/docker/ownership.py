"""Which process a container belongs to, and whether that process still lives."""

import os
from contextlib import suppress
from pathlib import Path

LABEL = "sandboxx.owner"


def _place() -> str:
    """Where a process id means what it means here: this boot, in this pid namespace."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}-{os.stat('/proc/self/ns/pid').st_ino}"
    except OSError:
        return os.uname().nodename


def _birth(pid: int) -> str:
    """Tells a process from a later one with its id. Empty where it cannot be known."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        return "ended" if fields[0] == b"Z" else fields[19].decode()
    return ""


def mine() -> str:
    return f"{_place()} {os.getpid()} {_birth(os.getpid())}"


def is_alive(owner: str) -> bool | None:
    """None for an owner that cannot be seen from here."""
    place, _, rest = owner.partition(" ")
    pid, _, birth = rest.partition(" ")
    if place != _place() or not pid.isdecimal():
        return None
    try:
        os.kill(int(pid), 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return _birth(int(pid)) in (birth, "")
