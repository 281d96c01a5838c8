"""The bubblewrap engine: namespaces, and cgroups or else rlimits, with no daemon and no root."""

import hashlib
import logging
import os
import selectors
import shutil
import subprocess
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from sandboxx.config.settings import Settings
from sandboxx.image import roots
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError, Overdue
from sandboxx.sandbox import bwrap
from sandboxx.sandbox.engines.base import START_SECONDS, Box, Engine, Limits, command
from sandboxx.sandbox.engines.bubblewrap import cgroups
from sandboxx.sandbox.engines.bubblewrap.boxes import BubblewrapBox, ForkedBox, NoFork
from sandboxx.sandbox.engines.bubblewrap.cgroups import Cgroup, Cgroups
from sandboxx.sandbox.engines.bubblewrap.template import Template
from sandboxx.sandbox.session import Session

# A limit on address space counts the libraries that the template has loaded for other formats.
_LEAST_ADDRESS_SPACE_TO_FORK = 512 << 20
_PROOF_SECONDS = 10

log = logging.getLogger("sandboxx")


def proves_all_limits(limits: Limits) -> bool:
    """Whether bubblewrap starts here, and a process inside it can enter a cgroup with all three.

    It needs no image: the host's own `echo` makes the move.
    """
    program, echo = shutil.which("bwrap"), shutil.which("echo", path=os.defpath)
    if not (program and echo and (run := cgroups.create(limits))):
        return False
    words = [*run.launcher, program, *bwrap.arguments("/"), echo, "0"]
    with closing(run), suppress(OSError, EngineError):
        with run.take(limits).member_lists() as lists:
            streams = {"stdin": subprocess.DEVNULL, "stdout": lists[0], "stderr": subprocess.PIPE}
            trial = bwrap.start(words, **streams, **bwrap.outer_user())
        with trial:
            try:
                assert trial.stderr
                # It waits for the pipe, since `wait` with a time limit sleeps in growing steps.
                with selectors.PollSelector() as ended:
                    ended.register(trial.stderr, selectors.EVENT_READ)
                    return bool(ended.select(_PROOF_SECONDS)) and not trial.wait()
            finally:
                trial.kill()
    return False


class BubblewrapEngine(Engine):
    name = "bubblewrap"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._root = Path()
        self._lifetime = Deadline()
        self._holds = ExitStack()
        self._lock = threading.Lock()
        self._has_looked_for_cgroups = False
        self._cgroups: Cgroups | None = None
        self._templates: list[Template] = []  # the last takes orders, and the others are retired
        self._why_no_template = "--reuse is set" if settings.reuse > 1 else ""
        self._formats: dict[str, None] = {}
        self._program = shutil.which("bwrap") or ""
        if not self._program:
            raise EngineError(
                "no sandbox is to be had: install bubblewrap (`apt-get install bubblewrap` or"
                " `dnf install bubblewrap`), or set up Docker"
            )

    def prepare(self, deadline: Deadline) -> str:
        self._lifetime = deadline
        if not self._settings.image:
            self._root = roots.ensure(self._settings.build, deadline, self._settings.tessdata)
            self._holds.callback(os.close, roots.hold(self._root))
            return roots.image_name(self._root)
        self._root = Path(self._settings.image).resolve()
        try:
            status = (self._root / "opt/sandboxx/seccomp.bpf").stat()
        except OSError:
            raise EngineError(
                f"{self._root} is no sandbox root; name what `sandboxx image build` prints"
            ) from None
        return hashlib.sha256(os.fsencode(f"{self._root} {status.st_mtime_ns}")).hexdigest()

    def expect(self, format_name: str) -> None:
        self._formats[format_name] = None

    def launch(self, limits: Limits, *, preload: bool) -> Box:
        try:
            with ExitStack() as on_failure, ExitStack() as opened:
                lists = []
                if cgroup := self._cgroup(limits):
                    on_failure.callback(cgroup.release)
                    lists = opened.enter_context(cgroup.member_lists())
                box = self._fork(limits, cgroup, lists, preload) or self._start_one(
                    limits, cgroup, lists, preload
                )
                on_failure.pop_all()
                return box
        except OSError as error:
            raise EngineError(f"no sandbox can be started: {error.strerror}") from None

    def describe(self) -> str:
        """It starts a sandbox, to tell what is so and not what is meant."""
        limits = Limits.of(self._settings)
        try:
            box = self.launch(limits, preload=False)
            try:
                joined = Session(box, limits).greet(self._lifetime).flag("joined_cgroups")
            finally:
                box.destroy()
        except EngineError:
            return f"bubblewrap on {self._root}"
        bounds = "rlimits (address space, CPU time, threads), so --cpus does not apply"
        if joined and self._cgroups:
            bounds = f"cgroups (v{1 + self._cgroups.is_unified})"
        why_not = self._why_no_template or "--memory is too low to share one"
        starts = f"a bubblewrap for each sandbox, with no template: {why_not}"
        if isinstance(box, ForkedBox):
            starts = "sandboxes are forked from a template"
        return f"bubblewrap on {self._root}; limits are {bounds}; {starts}"

    def image(self) -> str:
        return str(self._root)

    def remove_orphans(self) -> list[str]:
        return cgroups.remove_orphans()

    def close(self) -> None:
        for template in self._templates:
            template.retire()  # it exits while the cgroups are removed
        try:
            self._holds.close()
        finally:
            while self._templates:
                self._templates.pop().close()

    def _cgroup(self, limits: Limits) -> Cgroup | None:
        with self._lock:
            if not self._has_looked_for_cgroups:
                self._has_looked_for_cgroups = True
                self._cgroups = cgroups.create(limits)
                if self._cgroups:
                    self._holds.callback(self._cgroups.close)
                elif self._settings.engine == "auto":
                    log.warning(
                        "Docker is not set up for this user, so the engine is bubblewrap; with no"
                        " cgroup to be had, its limits are rlimits"
                    )
        return self._cgroups.take(limits) if self._cgroups else None

    def _bubblewrap(self) -> list[str]:
        launcher = self._cgroups.launcher if self._cgroups else ()
        return [*launcher, self._program, *bwrap.arguments(str(self._root))]

    def _start_one(
        self, limits: Limits, cgroup: Cgroup | None, lists: list[int], preload: bool
    ) -> Box:
        supervisor = command(preload=preload, address_space=limits.memory, threads=limits.pids)
        words = [*self._bubblewrap(), *bwrap.hiding_keys(), *supervisor, *map(str, lists)]
        return BubblewrapBox(words, limits, cgroup, pass_fds=lists, **bwrap.outer_user())

    def _template(self) -> Template:
        if not self._templates or self._templates[-1].is_due:
            for old in self._templates:
                old.retire()
            new = Template([*self._bubblewrap(), *bwrap.template_command()])
            self._templates = [*(old for old in self._templates if old.is_running), new]
        return self._templates[-1]

    def _fork(
        self, limits: Limits, cgroup: Cgroup | None, lists: list[int], preload: bool
    ) -> Box | None:
        """None if this sandbox has to be a bubblewrap of its own."""
        if self._why_no_template or (not cgroup and limits.memory < _LEAST_ADDRESS_SPACE_TO_FORK):
            return None
        box = ForkedBox(limits, cgroup)
        try:
            try:
                with self._lock:
                    parent = self._template()
                    parent.order(box, limits, lists, list(self._formats), preload=preload)
            finally:
                for descriptor in box.far_ends:
                    os.close(descriptor)
            box.await_greeting(self._lifetime.within(START_SECONDS))
        except NoFork as refusal:
            box.abandon()
            log.info("this sandbox is a bubblewrap of its own: %s", refusal)
            if not parent.has_forked:
                self._why_no_template = str(refusal)
                with self._lock:
                    parent.retire()
            return None
        except BaseException as error:
            box.abandon()
            if isinstance(error, Overdue):
                raise EngineError(f"the sandbox did not start within {START_SECONDS} s") from None
            raise
        parent.has_forked = True
        return box
