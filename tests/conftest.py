"""Real engines for every test. The machine's own Docker is never used: the tests start their own.

A test that needs root or a missing program is skipped and named, or with --no-skips fails.
SANDBOXX_TEST_ENGINES narrows the engines. Its first is that of the tests that take no `engine`.
"""

import ctypes
import functools
import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from sandboxx.config.settings import load
from sandboxx.image import roots, tessdata
from sandboxx.model.deadline import Deadline
from sandboxx.sandbox import engines
from support import commands, daemons, standins

ENGINES = os.environ.get("SANDBOXX_TEST_ENGINES", "bubblewrap,docker,podman,gvisor").split(",")
PR_SET_CHILD_SUBREAPER = 36
SLOWEST_FILES = ("test_sweep.py", "test_compose.py", "test_containerfile.py", "test_install.py")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("no_skips") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[2]}"
    return report


def pytest_report_header():
    return f"engines: {', '.join(ENGINES)}"


def pytest_collection_modifyitems(items):
    """The slowest go first, so that parallel processes end together."""
    items.sort(key=lambda item: item.path.name not in SLOWEST_FILES)


class Engines:
    """Each daemon, image and stand-in image is made when it is first needed, and once."""

    def __init__(self, stack):
        self._stack = stack
        self.private = functools.cache(lambda kind: stack.enter_context(daemons.private(kind)).host)
        self.standin_root = functools.cache(
            lambda: stack.enter_context(standins.derived_root(standins.reader_files()))
        )
        self._built = set()
        self._standins = {}

    def use(self, name, patch):
        """Point the environment, and so the library and the command, at this engine."""
        patch.setenv("SANDBOXX_ENGINE", "bubblewrap" if name == "bubblewrap" else "docker")
        patch.setenv("SANDBOXX_RUNTIME", "runsc" if name == "gvisor" else "")
        patch.setenv("SANDBOXX_IMAGE", "")
        if name == "gvisor":
            daemons.program("runsc")
        if name != "bubblewrap":
            patch.setenv("DOCKER_HOST", self.private("podman" if name == "podman" else "docker"))
        if name not in self._built:
            engine = engines.create(load({}))
            engine.prepare(Deadline())
            engine.remove_orphans()
            engine.close()
            self._built.add(name)

    def standin_image(self):
        if os.environ["SANDBOXX_ENGINE"] == "bubblewrap":
            return str(self.standin_root())
        host = os.environ["DOCKER_HOST"]
        if host not in self._standins:
            self._standins[host] = self._stack.enter_context(standins.imported(self.standin_root()))
        return self._standins[host]


@pytest.fixture(scope="session", autouse=True)
def engines_at_hand():
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for name in set(os.environ) - {"SANDBOXX_IMAGE_DIR"}:
            if name.startswith("SANDBOXX_"):
                patch.delenv(name)
        at_hand = Engines(stack)
        at_hand.use(ENGINES[0], patch)
        yield at_hand


def _engine_fixture(*names):
    @pytest.fixture(params=[name for name in ENGINES if name in names])
    def fixture(request, engines_at_hand, monkeypatch):
        """Runs the test on each engine, and checks that it leaves no sandbox behind."""
        engines_at_hand.use(request.param, monkeypatch)
        before = commands.sandboxes()
        yield request.param
        assert commands.sandboxes() <= before

    return fixture


engine = _engine_fixture("docker", "bubblewrap", "podman", "gvisor")
main_engine = _engine_fixture("docker", "bubblewrap")
docker_engine = _engine_fixture("docker")
daemon_engine = _engine_fixture("docker", "podman")
bubblewrap_engine = _engine_fixture("bubblewrap")


@pytest.fixture
def standin(request, engines_at_hand, monkeypatch):
    """Selects the stand-in image, and gives the function that makes its documents."""
    for name in request.fixturenames:
        if name.endswith("engine"):
            request.getfixturevalue(name)
    monkeypatch.setenv("SANDBOXX_IMAGE", engines_at_hand.standin_image())
    return standins.standin


@pytest.fixture
def empty_home(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)  # bubblewrap reads it as nobody
        monkeypatch.setenv("SANDBOXX_IMAGE_DIR", folder)
        yield Path(folder)


@pytest.fixture
def older_home(request):
    """An image folder with the root of an earlier release, which makes the next build quick."""
    root = roots.ensure(True, Deadline())
    stamp = json.loads(roots._stamp(tessdata.models(None)).read_text())
    home = request.getfixturevalue("empty_home")
    older = home / "root-0123456789abcdef"
    (home / "stamp-0123456789abcdef.json").write_text(json.dumps(stamp | {"root": older.name}))
    linked = subprocess.run(["cp", "-al", root, older], stderr=subprocess.DEVNULL)
    if linked.returncode:  # another filesystem
        subprocess.run(["cp", "-aT", root, older], check=True)
    return home
