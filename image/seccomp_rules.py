"""The reader's seccomp allow-list. `python seccomp_rules.py OUT [ARCH]` compiles it.

Whatever is not listed fails with EPERM. Calls are named, never numbered, and libseccomp leaves out
those that an architecture lacks, so one list serves x86-64 and arm64.
"""

import errno
import fcntl
import mmap
import os
import socket
import sys
import termios

import pyseccomp as seccomp

from sandboxx_guest.runtime.confine import OWN_PID

ALWAYS = """
    read readv pread64 write writev lseek close dup dup2 dup3
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd
    brk munmap mremap mprotect madvise
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity membarrier
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    getpid gettid getuid geteuid getgid getegid getrandom getrlimit uname
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    exit exit_group
"""

_WRITING = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CLONE_THREAD = 0x10000
_CLONE_FILES = 0x400
_PR_GET_NAME = 16
_SOCKET_TYPE = 0xF
_FCNTL = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC)
_O_DIRECT = 0x4000 | 0x1_0000  # on x86-64 and on arm64


def build(architecture: str = "native") -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    wanted = getattr(seccomp.Arch, architecture.upper())
    if not rules.exist_arch(wanted):
        rules.add_arch(wanted)
        rules.remove_arch(seccomp.Arch.NATIVE)

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        rules.add_rule(seccomp.ALLOW, name, *conditions)

    def equal(argument: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(argument, seccomp.EQ, value)

    def masked(argument: int, mask: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)

    for name in ALWAYS.split():
        allow(name)
    allow("open", masked(1, _WRITING, 0))
    allow("openat", masked(2, _WRITING, 0))
    # Shared memory outlives its mapping, so an address-space limit would not count it.
    allow("mmap", masked(3, mmap.MAP_SHARED, 0))
    # Threads only, and with one table of descriptors, so that one limit on open files holds.
    allow("clone", masked(0, _CLONE_THREAD | _CLONE_FILES, _CLONE_THREAD | _CLONE_FILES))
    # A filter cannot see clone3's flags. This answer makes the C library use clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    allow("tgkill", equal(0, OWN_PID))  # abort()
    allow("prlimit64", equal(0, 0), equal(2, 0))  # its own limits, and only to read them
    # liteparse's runtime wakes itself through a pair. A stream cannot address anything else.
    allow("socketpair", equal(0, socket.AF_UNIX), masked(1, _SOCKET_TYPE, socket.SOCK_STREAM))
    for command in _FCNTL:
        allow("fcntl", equal(1, command))
    # O_DIRECT makes packets of a pipe's bytes, and a short read then drops part of a frame.
    allow("fcntl", equal(1, fcntl.F_SETFL), masked(2, _O_DIRECT | os.O_ASYNC, 0))
    for request in (termios.FIONBIO, termios.FIOCLEX, termios.FIONREAD):
        allow("ioctl", equal(1, request))
    # It may not set its name, which its parent meets in /proc.
    allow("prctl", equal(0, _PR_GET_NAME))
    return rules


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as out:
        build(*sys.argv[2:]).export_bpf(out)
