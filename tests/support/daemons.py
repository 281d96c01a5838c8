"""Private Docker and Podman daemons, which share nothing with the machine's own."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
_ROOMY = 12 << 30


@dataclass
class Daemon:
    host: str
    process: subprocess.Popen

    def stop(self):
        self.process.terminate()
        self.process.wait(60)


def program(name):
    found = shutil.which(name, path=SEARCH_PATH)
    if not found:
        pytest.skip(f"{name} is not installed; scripts/test installs it when run as root")
    return found


def answers(host):
    try:
        with docker.APIClient(host, "1.44", timeout=5) as client:
            client.trust_env = False
            return client.get(f"{client.base_url}/_ping", timeout=5).ok
    except (docker.errors.DockerException, OSError):
        return False


def add_link(host, name):
    """Give a private Docker's network namespace an interface, as a machine has."""
    pid = Path(host.removeprefix("unix://")).with_name("pid").read_text()
    enter = [program("nsenter"), "--net", "--target", pid]
    subprocess.run([*enter, program("ip"), "link", "add", name, "type", "bridge"], check=True)


def _dockerd(folder):
    runsc = shutil.which("runsc")
    runtimes = {"runsc": {"path": runsc, "runtimeArgs": ["--network=none"]}} if runsc else {}
    (folder / "daemon.json").write_text(json.dumps({"runtimes": runtimes}))
    return [
        *(program("dockerd"), "--config-file", folder / "daemon.json", "--pidfile", folder / "pid"),
        *("--data-root", folder / "data", "--exec-root", folder / "exec"),
        *(
            "--containerd-namespace",
            folder.name,
            "--containerd-plugins-namespace",
            folder.name + "p",
        ),
        *("--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false", "--host"),
    ]


def _podman(folder):
    return [
        *(program("podman"), "--root", folder / "data", "--runroot", folder / "run"),
        *("--tmpdir", folder / "tmp", "--events-backend", "none"),
        *("--runtime", "runc", "--cgroup-manager", "cgroupfs"),  # crun refuses hybrid cgroups
        *("system", "service", "--time", "0"),
    ]


def _remove(folder):
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()]
    for mount in sorted(mounts, reverse=True):
        if Path(mount).is_relative_to(folder):
            subprocess.run(["umount", "--lazy", mount], check=False)
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def private(kind, *options):
    """Start "docker" (with gVisor as a runtime) or "podman", with these options too."""
    if os.geteuid():
        pytest.skip(f"a private {kind} daemon takes root")
    folder = Path(tempfile.mkdtemp(prefix="sbx", dir="/tmp"))  # a socket's path must be short
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > _ROOMY:
        # A daemon syncs each image and container to its disk, which is most of an import's time.
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=700", "tmpfs", folder], check=True)
    host = f"unix://{folder}/sock"
    # A dockerd with no bridge deletes the docker0 of the network namespace that it runs in.
    daemon_command = {"docker": _dockerd, "podman": _podman}[kind](folder)
    command = [program("unshare"), "--net", *daemon_command, host, *options]
    with open(folder / "log", "wb") as log:
        # Podman 4.3 leaves a copy of each image that it imports in TMPDIR.
        environment = os.environ | {"PATH": SEARCH_PATH, "TMPDIR": str(folder)}
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=folder)
    daemon = Daemon(host, process)
    try:
        deadline = time.monotonic() + 60
        while not answers(host):
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{kind} did not start:\n{(folder / 'log').read_text()[-2000:]}")
            time.sleep(0.05)
        yield daemon
    finally:
        daemon.stop()
        _remove(folder)
