"""What the kernel says about this sandbox."""

import os
import resource

from sandboxx_guest.runtime import confine
from sandboxx_guest.shared import wire


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _status(pid: int | str) -> dict[str, str]:
    lines = (line.split() for line in _read(f"/proc/{pid}/status").splitlines())
    return {words[0].rstrip(":"): words[1] for words in lines if len(words) > 1}


def _cgroup(name: str, word: int = 0) -> int | None:
    """A number from a control file. None stands for no such file, and for "max" and -1."""
    words = _read(f"/sys/fs/cgroup/{name}").split()
    return int(words[word]) if len(words) > word and words[word].isdigit() else None


def _cgroup_limits() -> dict[str, float | None]:
    if os.path.exists("/sys/fs/cgroup/cgroup.controllers"):
        memory, swap, pids = _cgroup("memory.max"), _cgroup("memory.swap.max"), _cgroup("pids.max")
        quota, period = _cgroup("cpu.max"), _cgroup("cpu.max", 1)
    else:
        memory, pids = _cgroup("memory/memory.limit_in_bytes"), _cgroup("pids/pids.max")
        both = _cgroup("memory/memory.memsw.limit_in_bytes")
        swap = both - memory if both and memory else None
        quota, period = _cgroup("cpu/cpu.cfs_quota_us"), _cgroup("cpu/cpu.cfs_period_us")
    if swap is None and len(_read("/proc/swaps").splitlines()) < 2:
        swap = 0  # no limit is needed where there is no swap
    cpus = quota / period if quota and period else None
    return {"memory": memory, "swap": swap, "pids": pids, "cpus": cpus}


def _root_is_read_only() -> bool:
    """From the list of mounts, since gVisor's statvfs leaves the flag out."""
    mounts = (line.split() for line in _read("/proc/self/mounts").splitlines())
    options = [words[3].split(",") for words in mounts if words[1] == "/"]
    return bool(options) and "ro" in options[-1]


def protections() -> dict[str, object]:
    status = _status("self")
    address_space = resource.getrlimit(resource.RLIMIT_AS)[1]
    return {
        "version": wire.VERSION,
        "uid": os.getuid(),
        "capabilities": int(status["CapPrm"], 16) | int(status["CapBnd"], 16),
        "no_new_privileges": confine.new_privileges_are_forbidden(),
        "seccomp": status.get("Seccomp") == "2",
        "read_only": _root_is_read_only(),
        "address_space": None if address_space == resource.RLIM_INFINITY else address_space,
        **_cgroup_limits(),
    }


def usage(pid: int) -> dict[str, float]:
    status = _status(pid)
    memory = int(status.get("VmRSS", 0)) * 1024
    ticks = _read(f"/proc/{pid}/stat").rpartition(")")[2].split()[11:13]
    return {
        "cpu_seconds": sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
        "memory": memory,
        "peak_memory": max(memory, int(status.get("VmHWM", 0)) * 1024),
    }
