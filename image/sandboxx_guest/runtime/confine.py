"""What a process does to itself before it meets a document."""

import ctypes
import math
import os
import resource
import struct
import sys

from sandboxx_guest.shared import wire

FILTER_PATH = "/opt/sandboxx/seccomp.bpf"
# The filter is compiled with this number in the place of the reader's own process id.
OWN_PID = 0x7EAD7EAD

_PR_SET_DUMPABLE = 4
_PR_SET_SECCOMP = 22
_PR_SET_NO_NEW_PRIVS = 38
_PR_GET_NO_NEW_PRIVS = 39
_SECCOMP_MODE_FILTER = 2
_OPEN_FILES = 64

_libc = ctypes.CDLL(None, use_errno=True)


def _prctl(option: int, first: int, second: object = None) -> None:
    if _libc.prctl(option, ctypes.c_ulong(first), second, None, None):
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")


def set_dumpable(dumpable: bool) -> None:
    """A process that is not dumpable leaves no core, and others cannot trace or read it."""
    _prctl(_PR_SET_DUMPABLE, dumpable)


def forbid_new_privileges() -> None:
    """No program that it starts gains any. Some engines cannot be asked to set this."""
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)


def new_privileges_are_forbidden() -> bool:
    return bool(_libc.prctl(_PR_GET_NO_NEW_PRIVS, None, None, None, None) == 1)


def limit(seconds: float, threads: int) -> None:
    """Bound CPU time, files and threads, and be the OOM killer's first choice."""
    cpu = math.ceil(seconds) + wire.CPU_GRACE_SECONDS
    resource.setrlimit(resource.RLIMIT_CPU, (cpu, cpu + 1))
    resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, _OPEN_FILES))
    if threads:
        resource.setrlimit(resource.RLIMIT_NPROC, (threads, threads))
    set_dumpable(True)  # or /proc/self belongs to root
    with open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
        score.write(b"1000")
    set_dumpable(False)


def load_filter() -> None:
    """Put the seccomp allow-list on top of the engine's own."""
    with open(FILTER_PATH, "rb") as file:
        code = file.read()
    code = code.replace(OWN_PID.to_bytes(4, sys.byteorder), os.getpid().to_bytes(4, sys.byteorder))
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))  # struct sock_fprog
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, program)
