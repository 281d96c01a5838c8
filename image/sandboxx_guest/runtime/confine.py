"""What a process does to itself before it meets a document."""

import ctypes
import functools
import math
import os
import resource
import struct
import sys
from collections.abc import Sequence

from sandboxx_guest.runtime import kernel
from sandboxx_guest.shared import wire

FILTER_PATH = "/opt/sandboxx/seccomp.bpf"
# The filter is compiled with this number in the place of the reader's own process id.
OWN_PID = 0x7EAD7EAD

_SECCOMP_MODE_FILTER = 2
_OPEN_FILES = 64


def protect_self() -> None:
    """Leave no core, let nobody trace or read this process, and gain no privilege by exec."""
    kernel.prctl(kernel.SET_DUMPABLE, False)
    kernel.prctl(kernel.SET_NO_NEW_PRIVILEGES, True)


def write_own(name: str, content: bytes) -> None:
    """Write to a file of /proc/self, if the sandbox has a /proc."""
    kernel.prctl(kernel.SET_DUMPABLE, True)  # or these files belong to root
    try:
        file = os.open(f"/proc/self/{name}", os.O_WRONLY)
    except FileNotFoundError:
        return
    finally:
        kernel.prctl(kernel.SET_DUMPABLE, False)
    os.write(file, content)
    os.close(file)


def join_cgroups(member_lists: Sequence[int]) -> bool:
    """Enter the cgroups whose lists of members the host has opened, and close those."""
    try:
        for members in member_lists:
            os.write(members, b"0")
    except OSError:
        return False
    finally:
        for members in member_lists:
            os.close(members)
    return bool(member_lists)


def limit_without_cgroups(address_space: int, threads: int) -> None:
    """0 stands for no limit."""
    for name, most in ((resource.RLIMIT_AS, address_space), (resource.RLIMIT_NPROC, threads)):
        if most:
            resource.setrlimit(name, (most, most))


def limit_reader(seconds: float) -> None:
    """Bound CPU time and open files."""
    cpu = math.ceil(seconds) + wire.CPU_GRACE_SECONDS
    resource.setrlimit(resource.RLIMIT_CPU, (cpu, cpu + 1))
    resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, _OPEN_FILES))


def be_first_to_go() -> None:
    """When memory runs out, the kernel kills this process before any other."""
    write_own("oom_score_adj", b"1000")


@functools.cache
def filter_for(pid: int) -> ctypes.Array[ctypes.c_char]:
    with open(FILTER_PATH, "rb") as file:
        code = file.read()
    code = code.replace(OWN_PID.to_bytes(4, sys.byteorder), pid.to_bytes(4, sys.byteorder))
    return ctypes.create_string_buffer(code, len(code))


def load_filter() -> None:
    """Put the seccomp allow-list on top of the engine's own."""
    code = filter_for(os.getpid())
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(code))  # struct sock_fprog
    kernel.prctl(kernel.SET_SECCOMP, _SECCOMP_MODE_FILTER, program)
