"""Starting bubblewrap. It imports little, since `head_start` needs it before all else."""

from __future__ import annotations

import _socket
import os
import subprocess

from sandboxx.image.places import ENVIRONMENT, NOBODY, PYTHON, STARTING
from sandboxx.model.errors import EngineError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_QUIT_SECONDS = 2
# The kernel keeps these folders empty for others to be mounted on.
_MOUNT_POINTS = ("/proc/sys/fs/binfmt_misc", "/proc/fs/nfsd")


def can_mount_proc() -> bool:
    """The kernel refuses a fresh /proc where a part of ours is covered, as in a container."""
    try:
        with open("/proc/self/mountinfo", errors="replace") as file:
            lines = file.readlines()
    except OSError:
        return False
    places = (line.split()[4] for line in lines)
    return not any(p.startswith("/proc/") and not p.startswith(_MOUNT_POINTS) for p in places)


def arguments(root: str) -> list[str]:
    return [
        *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
        *("--unshare-cgroup-try", "--as-pid-1", "--die-with-parent", "--new-session"),
        *("--uid", str(NOBODY), "--gid", str(NOBODY), "--cap-drop", "ALL"),
        *("--hostname", "sandboxx", "--ro-bind", root, "/", "--chdir", "/"),
        *(("--proc", "/proc") if can_mount_proc() else ()),
        *("--dev-bind", "/dev/null", "/dev/null", "--dev-bind", "/dev/urandom", "/dev/urandom"),
        *(word for pair in ENVIRONMENT.items() for word in ("--setenv", *pair)),
    ]


def hiding_keys() -> list[str]:
    """Not for the template, whose forks could then mount no /proc. They hide it themselves."""
    has_keys = can_mount_proc() and os.path.exists("/proc/keys")
    return ["--dev-bind", "/dev/null", "/proc/keys"] if has_keys else []


def outer_user() -> dict[str, Any]:
    """Started by root, the sandbox's user would be root on the host, so root is dropped first."""
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def template_command() -> list[str]:
    """The template keeps its uid of the host, so that a fork's uid_map shows the real one."""
    uid = outer_user().get("user", os.geteuid())
    return ["--uid", str(uid), *PYTHON, STARTING.format("template")]


def start_template(words: list[str]) -> tuple[subprocess.Popen[bytes], _socket.socket]:
    """With the socket for its orders."""
    orders, far_end = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    streams = {"stdin": far_end, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        return start(words, **streams, **outer_user()), orders
    except BaseException:
        orders.close()
        raise
    finally:
        far_end.close()


def start(words: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """It dies with the thread that calls this."""
    try:
        # In a session of its own, a terminal's Ctrl-C reaches the host alone, which cleans up.
        return subprocess.Popen(words, env={}, cwd="/", start_new_session=True, **options)
    except OSError as error:
        raise EngineError(f"bubblewrap cannot be started: {error.strerror}") from None


def finish(process: subprocess.Popen[bytes]) -> int:
    """For one that has been told to quit. A kill would leave its child for init to reap."""
    try:
        status = process.wait(_QUIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        status = process.wait()
    return status if status >= 0 else 128 - status
