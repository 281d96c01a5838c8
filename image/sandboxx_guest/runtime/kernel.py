"""System calls that `os` lacks, in some or all of the Pythons that an image may be built from."""

import ctypes
import itertools
import os
import signal
import struct
from collections.abc import Iterator

NEW_MOUNTS = 0x0002_0000
NEW_CGROUP = 0x0200_0000
NEW_HOSTNAME = 0x0400_0000
NEW_IPC = 0x0800_0000
NEW_USER = 0x1000_0000
NEW_PIDS = 0x2000_0000
NEW_NETWORK = 0x4000_0000

GET_SECCOMP = 21
SET_SECCOMP = 22
SET_DUMPABLE = 4
SET_NO_NEW_PRIVILEGES = 38
GET_NO_NEW_PRIVILEGES = 39

_READ_BOUNDING_SET = 23
_DROP_FROM_BOUNDING_SET = 24
_CAPABILITIES_VERSION = 0x2008_0522
_CLONE_PIDFD = 0x1000
_CLONE_THREAD = 0x1_0000
_NO_SUID_DEVICES_OR_EXEC = 2 | 4 | 8
_BIND = 0x1000
# On both, the flags come first and the place for the pidfd third.
_CLONE = {"x86_64": 56, "aarch64": 220}

# PyDLL keeps the interpreter's lock during a call, as a fork must.
_libc = ctypes.PyDLL(None, use_errno=True)
_word = ctypes.c_ulong
_libc.prctl.argtypes = [ctypes.c_int, _word, ctypes.c_char_p, _word, _word]
_libc.syscall.argtypes = [ctypes.c_long, _word, _word, ctypes.c_void_p, _word, _word]
_libc.mount.argtypes = [*[ctypes.c_char_p] * 3, _word, ctypes.c_void_p]
_place = ctypes.c_void_p
_libc.splice.argtypes = [ctypes.c_int, _place, ctypes.c_int, _place, ctypes.c_size_t, ctypes.c_uint]
_capget, _capset, _unshare = _libc.capget, _libc.capset, _libc.unshare
_before_fork, _in_parent, _in_child = (
    ctypes.PYFUNCTYPE(None)((name, ctypes.pythonapi))
    for name in ("PyOS_BeforeFork", "PyOS_AfterFork_Parent", "PyOS_AfterFork_Child")
)


def _checked(name: str, result: int) -> int:
    if result < 0:
        raise OSError(number := ctypes.get_errno(), f"{name}: {os.strerror(number)}")
    return result


def prctl(option: int, first: int = 0, second: bytes | None = None) -> int:
    return _checked(f"prctl({option})", _libc.prctl(option, first, second, 0, 0))


def splice(source: int, target: int, size: int) -> None:
    """Move bytes out of a pipe without their entering this process."""
    while size:
        if not (moved := _checked("splice", _libc.splice(source, None, target, None, size, 0))):
            raise EOFError
        size -= moved


def fork_into(namespaces: int) -> tuple[int, int]:
    """The child's id and a descriptor that is readable once it has ended; in the child, id 0.

    The C library does not learn of this fork, and goes on using the caller's thread id. That stays
    true only because the caller and the child are each the first process of their namespace.
    """
    if os.getpid() != 1 or not namespaces & NEW_PIDS or os.uname().machine not in _CLONE:
        raise OSError("it cannot fork into new namespaces here")
    pidfd = ctypes.c_int(-1)
    flags = namespaces | _CLONE_PIDFD | signal.SIGCHLD
    _before_fork()
    pid = _libc.syscall(_CLONE[os.uname().machine], flags, 0, ctypes.addressof(pidfd), 0, 0)
    (_in_parent if pid else _in_child)()
    if _checked("clone", pid) and pidfd.value < 0:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        raise OSError("the kernel is older than Linux 5.3")
    return pid, pidfd.value


def unshare(namespaces: int) -> None:
    _checked("unshare", _unshare(namespaces))


def has_one_thread() -> bool:
    """Leaving one's threads does nothing where there are none, and is refused otherwise."""
    return bool(_unshare(_CLONE_THREAD) == 0)


def mount_proc() -> None:
    _checked("mount", _libc.mount(b"proc", b"/proc", b"proc", _NO_SUID_DEVICES_OR_EXEC, None))
    if os.path.exists("/proc/keys"):  # it names the keys of the user who runs the host
        _checked("mount", _libc.mount(b"/dev/null", b"/proc/keys", None, _BIND, None))


def _capability_header() -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION, 0))


def _for_each_capability(option: int) -> Iterator[int]:
    """The kernel refuses the first number that it does not know."""
    answers = (_libc.prctl(option, number, None, 0, 0) for number in range(64))
    return itertools.takewhile(lambda answer: answer >= 0, answers)


def drop_capabilities() -> None:
    sum(_for_each_capability(_DROP_FROM_BOUNDING_SET))
    _checked("capset", _capset(_capability_header(), bytes(24)))


def capabilities() -> int:
    """Those that it holds or may gain, a bit each."""
    sets = ctypes.create_string_buffer(24)
    _checked("capget", _capget(_capability_header(), sets))
    _, low, _, _, high, _ = struct.unpack("6I", sets.raw)
    bounding = enumerate(_for_each_capability(_READ_BOUNDING_SET))
    return int(low | high << 32 | sum(held << number for number, held in bounding))
