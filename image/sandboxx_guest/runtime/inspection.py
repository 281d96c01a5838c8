"""What the kernel says about this sandbox."""

import os
import resource

from sandboxx_guest.runtime import kernel
from sandboxx_guest.shared import wire


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _status(pid: int) -> dict[str, str]:
    lines = (line.split() for line in _read(f"/proc/{pid}/status").splitlines())
    return {words[0].rstrip(":"): words[1] for words in lines if len(words) > 1}


def _cgroup(name: str, word: int = 0) -> int | None:
    """A number from a control file. None stands for no such file, and for "max" and -1."""
    words = _read(f"/sys/fs/cgroup/{name}").split()
    return int(words[word]) if len(words) > word and words[word].isdigit() else None


def cgroup_limits() -> dict[str, float | None]:
    """As a container sees them."""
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
    if os.statvfs("/").f_flag & os.ST_RDONLY:
        return True
    # gVisor's statvfs leaves the flag out.
    mounts = (line.split() for line in _read("/proc/self/mounts").splitlines())
    options = [words[3].split(",") for words in mounts if words[1] == "/"]
    return bool(options) and "ro" in options[-1]


def protections() -> dict[str, object]:
    """By system calls, since a sandbox may have no /proc."""
    address_space = resource.getrlimit(resource.RLIMIT_AS)[1]
    return {
        "version": wire.VERSION,
        "uid": os.getuid(),
        "capabilities": kernel.capabilities(),
        "no_new_privileges": kernel.prctl(kernel.GET_NO_NEW_PRIVILEGES) == 1,
        "seccomp": kernel.prctl(kernel.GET_SECCOMP) == 2,
        "read_only": _root_is_read_only(),
        "address_space": None if address_space == resource.RLIM_INFINITY else address_space,
    }


def shares_writable_memory() -> bool:
    """Whether it has memory that a fork would not get a copy of, but share."""
    return any(line.split()[1][1::2] == "ws" for line in _read("/proc/self/maps").splitlines())


def usage(pid: int) -> dict[str, float]:
    """Of a running reader. With no /proc, all is 0."""
    status = _status(pid)
    memory = int(status.get("VmRSS", 0)) * 1024
    counts = _read(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return {
        "cpu_seconds": sum(map(int, counts[11:13])) / os.sysconf("SC_CLK_TCK"),
        "major_faults": sum(map(int, counts[9:10])),
        "memory": memory,
        "peak_memory": max(memory, int(status.get("VmHWM", 0)) * 1024),
    }


def ending(status: int, used: resource.struct_rusage) -> dict[str, float]:
    """Of a reader that has been waited for."""
    return {
        "status": os.waitstatus_to_exitcode(status),
        "cpu_seconds": used.ru_utime + used.ru_stime,
        "peak_memory": used.ru_maxrss * 1024,
    }
