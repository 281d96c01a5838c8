"""Showing from inside real sandboxes that each protection holds."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from sandboxx.config.settings import Settings
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError, Violation
from sandboxx.model.units import show_size
from sandboxx.protocol.fields import Fields
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.base import ENVIRONMENT, Engine, Limits
from sandboxx.sandbox.session import STOPPED_ITSELF, Ending, Session
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.text import one_line

# The probes press against small limits, so that they do no harm where one is not enforced.
_PROBE_MEMORY = 128 << 20
_PROBE_PIDS = 32
_PROBE_SECONDS = 0.1
# Set by sandboxx, the engine or Python itself.
_OWN_VARIABLES = {*ENVIRONMENT, "PATH", "HOME", "HOSTNAME", "PWD", "TERM", "LC_CTYPE", "container"}
# The kernel puts these, unconfigured, in every network namespace once their module is loaded.
_INERT_INTERFACES = {
    *("lo", "tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0"),
    "ip6gre0",
}
_CGROUPS = (
    "give the daemon cgroups; a rootless one needs cgroup v2 and `Delegate=cpu memory pids` for"
    " user@.service"
)
_INTERFERENCE = "remove the wrapper, proxy or plug-in that changes how sandboxes are started"
_REBUILD = "use an image from `sandboxx image build`"

Answer = tuple[bool, str]  # whether it holds, and what was seen


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    fix: str | None = None


class _Examination:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._limits = Limits(settings.memory, settings.cpus, settings.pids)
        self._identity: Fields | None = None

    @contextmanager
    def _sandbox(self, limits: Limits) -> Iterator[tuple[Session, Fields]]:
        """Not verified, unlike a document's, so that each line can tell what it finds."""
        box = self._engine.launch(limits, preload=False)
        try:
            session = Session(box, limits)
            yield session, session.greet(Deadline())
        finally:
            box.destroy()

    def _run(
        self, check: str, limits: Limits | None = None, allowed: float = 30, **arguments: object
    ) -> tuple[Ending, bytes]:
        said = bytearray()

        def keep(untrusted: bytes) -> None:
            said.extend(untrusted[: max(wire.MAX_JSON - len(said), 0)])

        job = {"check": check, **arguments}
        patience = wire.DEADLINE_GRACE_SECONDS + 3
        with self._sandbox(limits or self._limits) as (session, _):
            ending = session.run(job, None, allowed, keep, Deadline(), patience)
        return ending, bytes(said[wire.HEADER.size :])

    def _ask(self, check: str, limits: Limits | None = None, **arguments: object) -> Fields:
        ending, said = self._run(check, limits, 30, **arguments)
        if ending.failure:
            raise EngineError(f"the check ended in {ending.failure} {ending.detail}")
        return Fields(said)

    def _who(self) -> Fields:
        self._identity = self._identity or self._ask("identity")
        return self._identity

    def network(self) -> Answer:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            found = self._ask("network", port=listener.getsockname()[1])
        if found.flag("reached"):
            return False, "it reached a listener on the host"
        if live := set(_words(found, "interfaces")) - _INERT_INTERFACES:
            return False, f"it has the interface {', '.join(sorted(live))}"
        return True, "no interface but loopback; a listener on the host is out of reach"

    def files(self) -> Answer:
        found = self._ask("files")
        if writable := _words(found, "writable"):
            return False, f"it wrote to {', '.join(writable)}"
        if not found.flag("read_only"):
            return False, "its root is mounted for writing"
        return True, f"nothing could be written in {found.take('tried', int)} places"

    def user(self) -> Answer:
        inside, outside = (self._who().take(key, int) for key in ("uid", "outer_uid"))
        return bool(inside and outside), f"uid {inside} inside, {outside} outside"

    def capabilities(self) -> Answer:
        held = self._who().take("capabilities", int)
        return not held, f"it holds or may gain {held:#x}" if held else "none, and none to gain"

    def environment(self) -> Answer:
        foreign = sorted(set(_words(self._who(), "environment")) - _OWN_VARIABLES)
        return not foreign, f"it sees {', '.join(foreign)}" if foreign else "nothing of the host's"

    def seccomp(self) -> Answer:
        found = self._ask("seccomp")
        if allowed := _words(found, "allowed"):
            return False, f"a reader may use {', '.join(allowed)}"
        return True, f"denied to a reader: {', '.join(_words(found, 'tried'))}"

    def limits(self) -> Answer:
        with self._sandbox(self._limits) as (session, hello):
            missing = session.box.missing_limits(hello)
        if missing:
            return False, f"not in force: {', '.join(missing)}"
        return True, "the sandbox's limits are those that were asked for"

    def memory(self) -> Answer:
        size, shown = 3 * _PROBE_MEMORY, show_size(_PROBE_MEMORY)
        ending, said = self._run("memory", replace(self._limits, memory=_PROBE_MEMORY), size=size)
        if ending.failure:
            return (
                ending.failure == "oom",
                f"under a limit of {shown}, it ended in {ending.failure}",
            )
        reached = Fields(said).take("reached", int)
        return reached <= _PROBE_MEMORY, f"under a limit of {shown}, it got {show_size(reached)}"

    def processes(self) -> Answer:
        found = self._ask(
            "processes", replace(self._limits, pids=_PROBE_PIDS), count=2 * _PROBE_PIDS
        )
        started = found.take("started", int)
        return (
            started < _PROBE_PIDS,
            f"under a limit of {_PROBE_PIDS}, it started {started} threads",
        )

    def time(self) -> Answer:
        began = time.monotonic()
        ending, _ = self._run("hang", allowed=_PROBE_SECONDS, seconds=60)
        if ending.detail == STOPPED_ITSELF:
            return True, f"a hung sandbox stopped itself within {time.monotonic() - began:.0f} s"
        return False, "a hung sandbox did not stop itself, so it would outlive a killed host"


def _words(found: Fields, key: str) -> list[str]:
    return [one_line(str(word)) for word in found.take(key, list)]


_LINES: dict[str, tuple[Callable[[_Examination], Answer], str]] = {
    "network": (_Examination.network, _INTERFERENCE),
    "files": (_Examination.files, "remove the mounts that the engine adds to every sandbox"),
    "user": (_Examination.user, _INTERFERENCE),
    "capabilities": (_Examination.capabilities, _INTERFERENCE),
    "environment": (_Examination.environment, f"{_REBUILD}, and clear the engine's default env"),
    "seccomp": (_Examination.seccomp, f"{_REBUILD}, on a kernel with CONFIG_SECCOMP_FILTER"),
    "limits": (_Examination.limits, f"{_CGROUPS}; and keep its default seccomp profile"),
    "memory": (_Examination.memory, _CGROUPS),
    "processes": (_Examination.processes, _CGROUPS),
    "time": (_Examination.time, _REBUILD),
}


def _fix_for_start(engine: Engine) -> str:
    if engine.name == "docker":
        return "see the daemon's log, and check --runtime and --image"
    return (
        "allow unprivileged user namespaces (Ubuntu: load AppArmor's bwrap-userns-restrict"
        " profile), and keep the image where all users can read it"
    )


def examine(settings: Settings) -> Iterator[Finding]:
    try:
        engine = engines.create(settings)
        engine.prepare(Deadline())
        description = engine.describe()
    except EngineError as error:
        detail, _, fix = str(error).rpartition("; ")
        yield Finding("engine", False, detail or fix, fix if detail else "check the engine")
        return
    with closing(engine):
        examination = _Examination(engine, settings)
        try:
            examination.limits()
        except EngineError as error:
            detail = str(error).removesuffix("; run `sandboxx doctor`")
            yield Finding("engine", False, detail, _fix_for_start(engine))
            return
        yield Finding("engine", True, description)
        for name, (look, fix) in _LINES.items():
            try:
                ok, detail = look(examination)
            except (EngineError, Violation) as error:
                ok, detail = False, str(error).removesuffix("; run `sandboxx doctor`")
            yield Finding(name, ok, detail, None if ok else fix)
