"""One container: its configuration, its attached socket and its removal."""

import selectors
import socket
import ssl
import struct
import uuid
from contextlib import suppress
from typing import Any

from docker.errors import APIError
from docker.types import LogConfig, Ulimit

from sandboxx.image.places import ENVIRONMENT, NOBODY
from sandboxx.model.errors import EngineError
from sandboxx.protocol.fields import Fields
from sandboxx.protocol.frames import FrameDecoder
from sandboxx.sandbox.engines.base import Box, Limits, command, within
from sandboxx.sandbox.engines.docker import ownership
from sandboxx.sandbox.engines.docker.daemon import Daemon, engine_errors

_STREAM_HEADER = struct.Struct(">c3xI")
_STDOUT, _STDERR = b"\1", b"\2"
_READ_SIZE = 1 << 18
# gVisor's own threads and memory count against the container's limits.
GVISOR_PIDS = 256
GVISOR_MEMORY = 64 << 20
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy")
_MUST_HOLD = ("Memory", "PidsLimit", "ReadonlyRootfs", "NetworkMode")


def is_gvisor(runtime: str | None) -> bool:
    return any(name in (runtime or "") for name in ("runsc", "gvisor"))


def host_config(limits: Limits, runtime: str | None, daemon: Daemon) -> dict[str, Any]:
    gvisor, podman = is_gvisor(runtime), daemon.podman
    memory = limits.memory + gvisor * GVISOR_MEMORY
    # A core limit of 1, unlike 0, also stops a dump that is piped to a handler on the host.
    # With no room for message queues, nothing can be written to /dev/mqueue.
    ulimits = {"core": 1, "nofile": 1024, "msgqueue": 0}
    if podman:  # its default is more than some hosts allow; this one counts all of nobody's threads
        ulimits["nproc"] = 8192
    config: dict[str, Any] = {
        "network_mode": "none",
        "read_only": True,
        "ipc_mode": "none",
        "cgroupns": "private",  # or on cgroup v2 the sandbox would report the host's limits
        "cap_drop": ["ALL"],
        "security_opt": daemon.security_options(),
        "log_config": LogConfig(type="none"),
        "mem_limit": memory,
        "memswap_limit": memory,
        "nano_cpus": round(limits.cpus * 1e9),
        "pids_limit": limits.pids + gvisor * GVISOR_PIDS,
        "ulimits": [Ulimit(name=name, soft=n, hard=n) for name, n in ulimits.items()],
        "runtime": runtime,
    }
    if podman or gvisor:  # both would make some of these writable
        config["tmpfs"] = dict.fromkeys(("/tmp", "/var/tmp", "/run", "/dev/shm"), "ro,size=4k")
    if podman:  # run rootless, it does not apply the limit on message queues
        config["tmpfs"]["/dev/mqueue"] = "ro,size=4k"
    return config


def container_config(limits: Limits, gvisor: bool, podman: bool, preload: bool) -> dict[str, Any]:
    # Podman copies its own proxy variables into a container unless they are set.
    blank = [name for proxy in _PROXIES for name in (proxy, proxy.upper())] if podman else []
    return {
        "entrypoint": command(preload=preload, threads=gvisor * limits.pids),
        "command": [],
        "user": f"{NOBODY}:{NOBODY}",
        "environment": ENVIRONMENT | dict.fromkeys(blank, ""),
        "working_dir": "/",
        "labels": {ownership.LABEL: ownership.mine()},
        "network_disabled": True,  # spares the set-up of a network that has nothing in it
        "healthcheck": None if podman else {"test": ["NONE"]},  # Podman 4 would schedule "NONE"
        "stop_signal": "SIGKILL",  # a daemon that shuts down need not wait for it
        "stdin_open": True,
        "detach": False,  # with stdin_open: stdin closes when this client goes
        "use_config_proxy": False,
    }


class DockerBox(Box):
    def __init__(
        self, daemon: Daemon, image: str, limits: Limits, runtime: str | None, preload: bool
    ) -> None:
        self._daemon = daemon
        self._limits = limits
        self._api = daemon.client()  # a client is not safe across threads
        self._name = f"sandboxx-{uuid.uuid4().hex[:20]}"  # known even if the reply is lost
        self._streams = FrameDecoder(_STREAM_HEADER, dict.fromkeys((_STDOUT, _STDERR), 1 << 21))
        self._attached: Any = None
        self._selector = selectors.PollSelector()
        try:
            with engine_errors("a container cannot be started"):
                self._create(image, runtime, preload)
                self._attach()
                self._api.start(self._name)
        except BaseException:
            with suppress(EngineError):
                self.destroy()
            raise

    def _create(self, image: str, runtime: str | None, preload: bool) -> None:
        podman = self._daemon.podman
        asked = self._api.create_host_config(**host_config(self._limits, runtime, self._daemon))
        config = container_config(self._limits, is_gvisor(runtime), podman, preload)
        self._api.create_container(image, name=self._name, host_config=asked, **config)
        # A daemon drops what it cannot enforce, and creates the container all the same.
        found = self._api.inspect_container(self._name)
        got = found["HostConfig"]
        self._gvisor = is_gvisor(got.get("Runtime"))
        self._dropped = [key for key in _MUST_HOLD if got.get(key) != asked.get(key)]
        if got["LogConfig"]["Type"] != "none":
            self._dropped.append("the absence of a log")
        if any(mount["Type"] != "tmpfs" for mount in found.get("Mounts") or ()):
            self._dropped.append("the absence of volumes")

    def _attach(self) -> None:
        """Before the start, or early output is lost. All that is private to the SDK is here."""
        wanted = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1, "detachKeys": ""}
        self._attached = self._api.attach_socket(self._name, wanted)
        self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
        self._socket.setblocking(False)
        self._selector.register(self._socket, selectors.EVENT_READ)

    def transfer(self, outgoing: memoryview, seconds: float) -> tuple[int, bytes | None]:
        self._selector.modify(
            self._socket, selectors.EVENT_READ | (selectors.EVENT_WRITE if outgoing else 0)
        )
        if not self._selector.select(seconds):
            return 0, None
        not_yet = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
        try:
            sent = self._socket.send(outgoing) if outgoing else 0
        except not_yet:
            sent = 0
        except OSError:
            sent = len(outgoing)  # its output will tell what became of it
        try:
            untrusted = self._socket.recv(_READ_SIZE)
        except not_yet:
            return sent, None
        except OSError:
            return sent, b""
        stdout = []
        for stream, piece in self._streams.feed(untrusted):
            stdout.append(piece) if stream == _STDOUT else self.keep_stderr(piece)
        return sent, (b"".join(stdout) or None) if untrusted else b""

    def wait(self) -> int:
        with engine_errors("the engine went away in mid-document"):
            status = int(self._api.wait(self._name, timeout=10)["StatusCode"])
            self._daemon.ping()  # a daemon that shuts down kills its containers, like an OOM kill
            killed = self._api.inspect_container(self._name)["State"].get("OOMKilled")
        return 137 if killed else status

    def destroy(self) -> None:
        """The socket goes first: a daemon that is stuck writing a flood to it removes nothing."""
        with self._api, engine_errors(f"container {self._name} cannot be removed"):
            if self._attached is not None:
                self._attached._response.close()
                self._socket.close()
            try:
                remove(self._api, self._name)
            except APIError:  # it ended by itself just as the daemon went to kill it
                remove(self._api, self._name)

    def missing_limits(self, hello: Fields) -> list[str]:
        limits = self._limits
        if self._gvisor:  # its cgroup files and seccomp status are its own inventions
            info = self._daemon.info()
            cgroups = info.get("CgroupDriver") != "none"
            in_force = {
                "the memory limit": cgroups and info.get("MemoryLimit"),
                "the ban on swap": info.get("SwapLimit"),
                "the CPU limit": info.get("CpuCfsQuota"),
                "the process limit": info.get("PidsLimit"),
            }
        else:
            in_force = {
                "the memory limit": within(hello, "memory", limits.memory),
                "the ban on swap": within(hello, "swap", 0),
                "the CPU limit": within(hello, "cpus", limits.cpus + 0.01),
                "the process limit": within(hello, "pids", limits.pids),
                "seccomp": hello.flag("seccomp"),
            }
        return self._dropped + [name for name in in_force if not in_force[name]]


def remove(api: Any, container: str) -> None:
    try:
        api.remove_container(container, force=True, v=True)
    except APIError as error:
        if error.status_code not in (404, 409):  # gone, or going
            raise
