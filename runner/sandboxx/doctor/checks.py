"""Showing from inside real sandboxes that each protection holds."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from sandboxx.config.settings import Settings
from sandboxx.doctor import advice
from sandboxx.image import tessdata
from sandboxx.image.places import ENVIRONMENT
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError, Violation
from sandboxx.model.units import show_size
from sandboxx.protocol.fields import Fields
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.base import Engine, Limits
from sandboxx.sandbox.session import Ending, Session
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
        self._limits = Limits.of(settings)
        self._known_identity: Fields | None = None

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
        self, check: str, limits: Limits | None = None, time_limit: float = 30, **arguments: object
    ) -> tuple[Ending, bytes]:
        reply = bytearray()

        def keep(untrusted: bytes) -> None:
            reply.extend(untrusted[: max(wire.MAX_JSON - len(reply), 0)])

        job = {"check": check, **arguments}
        patience = wire.DEADLINE_GRACE_SECONDS + 3
        with self._sandbox(limits or self._limits) as (session, _):
            ending = session.run(job, None, time_limit, keep, Deadline(), patience)
        return ending, bytes(reply[wire.HEADER.size :])

    def _ask(self, check: str, limits: Limits | None = None, **arguments: object) -> Fields:
        ending, reply = self._run(check, limits, 30, **arguments)
        if ending.failure:
            raise EngineError(f"the check ended in {ending.failure} {ending.detail}")
        return Fields(reply)

    def _identity(self) -> Fields:
        self._known_identity = self._known_identity or self._ask("identity")
        return self._known_identity

    def models(self) -> list[str]:
        return _words(self._identity(), "models")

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
        uid = self._identity().take("uid", int)
        if not uid or self._identity().flag("owns_devices"):
            return False, f"uid {uid} inside, which owns the files of root"
        return True, f"uid {uid} inside, and not root outside"

    def capabilities(self) -> Answer:
        held = self._identity().take("capabilities", int)
        if held:
            return False, f"it holds or may gain {held:#x}"
        if not self._identity().flag("no_new_privileges"):
            return False, "it may gain privileges by running a program"
        return True, "none, and none to gain"

    def environment(self) -> Answer:
        foreign = sorted(set(_words(self._identity(), "environment")) - _OWN_VARIABLES)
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
        ending, reply = self._run("memory", self._limits._replace(memory=_PROBE_MEMORY), size=size)
        if ending.failure:
            return (
                ending.failure == "oom",
                f"under a limit of {shown}, it ended in {ending.failure}",
            )
        reached = Fields(reply).take("reached", int)
        return reached <= _PROBE_MEMORY, f"under a limit of {shown}, it got {show_size(reached)}"

    def processes(self) -> Answer:
        found = self._ask(
            "processes", self._limits._replace(pids=_PROBE_PIDS), count=2 * _PROBE_PIDS
        )
        started = found.take("started", int)
        return (
            started < _PROBE_PIDS,
            f"under a limit of {_PROBE_PIDS}, it started {started} threads",
        )

    def time(self) -> Answer:
        began = time.monotonic()
        ending, _ = self._run("hang", time_limit=_PROBE_SECONDS, seconds=60)
        if ending.stopped_itself:
            return True, f"a hung sandbox stopped itself within {time.monotonic() - began:.0f} s"
        return False, "a hung sandbox did not stop itself, so it would outlive a killed host"


def _words(found: Fields, key: str) -> list[str]:
    return [one_line(str(word)) for word in found.take(key, list)]


def _fixed(text: str) -> Callable[[Engine], str]:
    return lambda _: text


# Each line's check, and the advice for when it fails.
_LINES: dict[str, tuple[Callable[[_Examination], Answer], Callable[[Engine], str]]] = {
    "network": (_Examination.network, _fixed(advice.INTERFERENCE)),
    "files": (_Examination.files, _fixed("remove the mounts that the engine adds to a sandbox")),
    "user": (_Examination.user, _fixed(advice.INTERFERENCE)),
    "capabilities": (_Examination.capabilities, _fixed(advice.INTERFERENCE)),
    "environment": (
        _Examination.environment,
        _fixed(f"{advice.REBUILD}, and clear the engine's default env"),
    ),
    "seccomp": (
        _Examination.seccomp,
        _fixed(f"{advice.REBUILD}, on a kernel with CONFIG_SECCOMP_FILTER"),
    ),
    "limits": (_Examination.limits, advice.for_limits),
    "memory": (_Examination.memory, advice.for_limits),
    "processes": (_Examination.processes, advice.for_limits),
    "time": (_Examination.time, _fixed(advice.REBUILD)),
}


def _cause_and_advice(error: Exception) -> tuple[str, str]:
    """An error's message is its cause and then, after a semicolon, what to do."""
    cause, _, what_to_do = str(error).rpartition("; ")
    return (cause, what_to_do) if cause else (what_to_do, "check the engine")


def _ocr_data(examination: _Examination) -> Finding:
    """No protection depends on it, so its absence is no failure."""
    try:
        models = examination.models()
    except (EngineError, Violation) as error:
        return Finding("ocr", True, f"not known: {_cause_and_advice(error)[0]}", advice.REBUILD)
    if missing := tessdata.missing(models):
        detail = f"the image lacks the OCR data {', '.join(missing)}, so some scans are not read"
        fix = f"run `{tessdata.install_command()}`, or name a folder with --tessdata"
        return Finding("ocr", True, detail, fix)
    shown = ", ".join(models[:12]) + (f" and {len(models) - 12} more" if models[12:] else "")
    return Finding("ocr", True, f"the image has the OCR data {shown}")


def examine(settings: Settings) -> Iterator[Finding]:
    with ExitStack() as stack:
        try:
            engine = stack.enter_context(closing(engines.create(settings)))
            engine.prepare(Deadline())
        except EngineError as error:
            yield Finding("engine", False, *_cause_and_advice(error))
            return
        examination = _Examination(engine, settings)
        try:
            examination.limits()
            description = engine.describe()
        except EngineError as error:
            yield Finding("engine", False, _cause_and_advice(error)[0], advice.for_start(engine))
            return
        yield Finding("engine", True, description)
        for name, (check, advise) in _LINES.items():
            try:
                ok, detail = check(examination)
            except (EngineError, Violation) as error:
                ok, detail = False, _cause_and_advice(error)[0]
            yield Finding(name, ok, detail, None if ok else advise(engine))
        yield _ocr_data(examination)
