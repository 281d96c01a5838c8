"""What to do about a failed check, chosen from facts about the machine."""

import os
from pathlib import Path

from sandboxx.model.errors import EngineError
from sandboxx.sandbox.engines.base import Engine

KERNEL_SETTINGS = Path("/proc/sys")
CGROUPS = Path("/sys/fs/cgroup")

INTERFERENCE = "remove the wrapper, proxy or plug-in that changes how sandboxes are started"
REBUILD = "use an image from `sandboxx image build`"

_APPARMOR = (
    "let AppArmor give bubblewrap its namespaces: `sudo apt-get install apparmor-profiles"
    " && sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/"
    " && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)
_DROP_IN = "/etc/systemd/system/user@.service.d"
_DELEGATE = (
    f"let systemd delegate the controllers to users: `sudo mkdir -p {_DROP_IN}"
    f" && printf '[Service]\\nDelegate=cpu memory pids\\n' | sudo tee {_DROP_IN}/delegate.conf`,"
    " and reboot"
)
# Setting: the value that forbids user namespaces, and one that allows them.
_NAMESPACE_SWITCHES = {
    "kernel/unprivileged_userns_clone": ("0", "1"),
    "user/max_user_namespaces": ("0", "15000"),
}


def _words_in(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _for_namespaces() -> str:
    for setting, (forbids, allows) in _NAMESPACE_SWITCHES.items():
        if _words_in(KERNEL_SETTINGS / setting) == [forbids]:
            return f"allow user namespaces: `sudo sysctl {setting.replace('/', '.')}={allows}`"
    if _words_in(KERNEL_SETTINGS / "kernel/apparmor_restrict_unprivileged_userns") == ["1"]:
        return _APPARMOR
    return "allow unprivileged user namespaces, and keep the image where all users can read it"


def _for_rootless_daemon(engine: Engine) -> str | None:
    """None for any other engine, and where the user has all that such a daemon needs."""
    if engine.name != "docker":
        return None

    from sandboxx.sandbox.engines.docker.engine import DockerEngine

    try:
        if not (isinstance(engine, DockerEngine) and engine.is_rootless()):
            return None
    except EngineError:  # it no longer answers
        return None
    if not (CGROUPS / "cgroup.controllers").exists():
        return "a rootless daemon needs cgroup v2: boot with `systemd.unified_cgroup_hierarchy=1`"
    manager = CGROUPS / f"user.slice/user-{os.getuid()}.slice/user@{os.getuid()}.service"
    if not manager.exists():
        return "give the daemon's user a systemd session: `sudo loginctl enable-linger $USER`"
    delegated = _words_in(manager / "cgroup.controllers")
    return None if {"cpu", "memory", "pids"} <= set(delegated) else _DELEGATE


def for_start(engine: Engine) -> str:
    """For an engine that starts no sandbox."""
    if engine.name != "docker":
        return _for_namespaces()
    return _for_rootless_daemon(engine) or "see the daemon's log, and check --runtime and --image"


def for_limits(engine: Engine) -> str:
    if engine.name != "docker":
        return INTERFERENCE
    return _for_rootless_daemon(engine) or (
        "give the daemon a kernel with seccomp, and with the cgroup controllers for memory, swap,"
        " CPU and pids; `docker info` warns of those that it lacks"
    )
