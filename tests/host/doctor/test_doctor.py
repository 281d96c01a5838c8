"""Each line of the doctor holds, and fails when its protection is taken away."""

import os
import struct
from contextlib import contextmanager

import pytest

from sandboxx import extract
from sandboxx.config.settings import load
from sandboxx.doctor import advice, checks
from sandboxx.image import tessdata
from sandboxx.sandbox import bwrap, engines
from sandboxx.sandbox.engines.bubblewrap import engine as bubblewrap
from sandboxx.sandbox.engines.docker import container
from support import daemons, standins
from support.commands import EXAMPLES, run

LINES = [
    *("engine", "network", "files", "user", "capabilities", "environment", "seccomp", "limits"),
    *("memory", "processes", "time", "ocr"),
]
FILTER = "opt/sandboxx/seccomp.bpf"
ALLOW_ALL = struct.pack("HBBI", 0x06, 0, 0, 0x7FFF0000)


def failing(monkeypatch, *names):
    """Looks at these lines alone, for time's sake."""
    monkeypatch.setattr(checks, "_LINES", {name: checks._LINES[name] for name in names})
    findings = list(checks.examine(load({})))
    assert all(bool(finding.fix) != finding.ok for finding in findings[:-1])
    return [finding.name for finding in findings if not finding.ok]


def weaken(monkeypatch, function, changes):
    real = getattr(container, function)
    monkeypatch.setattr(container, function, lambda *arguments: real(*arguments) | changes)


@contextmanager
def image_with(monkeypatch, files):
    with standins.derived_root(files) as root:
        monkeypatch.setenv("SANDBOXX_IMAGE", str(root))
        yield root


def test_all_hold(engine):
    done = run("doctor", "--json")
    assert [(check["name"], check["ok"]) for check in done.json["checks"]] == [
        (n, True) for n in LINES
    ]
    assert done.code == 0
    assert ("bubblewrap" in done.json["checks"][0]["detail"]) == (engine == "bubblewrap")


def test_engine_line(tmp_path):
    done = run("doctor", "--engine", "docker", env={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert done.code == 69
    assert done.out.startswith("FAIL engine") and "fix: start it" in done.out


@pytest.mark.parametrize(
    ("line", "host", "container", "refused"),
    [
        ("network", {"network_mode": "host"}, {"network_disabled": False}, False),
        ("files", {"read_only": False}, {}, True),
        ("files", {"ipc_mode": "private"}, {}, False),
        ("user", {}, {"user": "0:0"}, True),
        ("capabilities", {"cap_drop": []}, {}, True),
        ("environment", {}, {"environment": {"LD_LIBRARY_PATH": "/lib", "TOKEN": "x"}}, False),
        ("limits", {"nano_cpus": None}, {}, True),
        ("limits", {"security_opt": ["seccomp=unconfined"]}, {}, True),
        ("memory", {"mem_limit": None, "memswap_limit": None}, {}, True),
        ("processes", {"pids_limit": None}, {}, True),
    ],
)
def test_a_weakened_container(docker_engine, monkeypatch, line, host, container, refused):
    if line == "network":
        daemons.add_link(os.environ["DOCKER_HOST"], "outside")
    weaken(monkeypatch, "host_config", host)
    weaken(monkeypatch, "container_config", container)
    assert failing(monkeypatch, line) == [line]
    if refused:  # as every run checks before it sends a document
        result = extract(EXAMPLES / "notes.odt")
        assert (result.reason, result.attempts) == ("engine", ())


def test_bubblewrap_with_no_network_namespace_and_no_limits(bubblewrap_engine, monkeypatch):
    arguments, command = bwrap.arguments, bubblewrap.command
    shared = lambda root: [word for word in arguments(root) if word != "--unshare-net"]  # noqa: E731
    monkeypatch.setattr(bwrap, "arguments", shared)
    monkeypatch.setattr(bubblewrap, "command", lambda preload, **_: command(preload=preload))
    monkeypatch.setattr(bubblewrap.cgroups, "create", lambda _: None)
    monkeypatch.setenv("SANDBOXX_REUSE", "2")  # so that there is no template, with walls of its own
    lines = ["network", "limits", "memory", "processes"]
    assert failing(monkeypatch, "files", *lines) == lines
    assert extract(EXAMPLES / "notes.odt").reason == "engine"


@pytest.mark.parametrize("reuse", ["1", "2"], ids=["template", "no template"])
def test_bubblewrap_that_stays_root_on_the_host(bubblewrap_engine, monkeypatch, reuse):
    if os.geteuid():
        pytest.skip("it takes root")
    monkeypatch.setenv("SANDBOXX_REUSE", reuse)
    monkeypatch.setattr(bwrap, "outer_user", dict)
    assert failing(monkeypatch, "user") == ["user"]


def test_an_image_with_no_filter_and_no_deadline(bubblewrap_engine, monkeypatch):
    wire = f"{standins.GUEST}/shared/wire.py"
    late = (standins.real_root() / wire).read_text() + "DEADLINE_GRACE_SECONDS = 1000"
    with image_with(monkeypatch, {wire: late, FILTER: ALLOW_ALL}):
        assert failing(monkeypatch, "user", "seccomp", "time") == ["seccomp", "time"]


def test_a_reader_that_cannot_confine_itself_reads_nothing(bubblewrap_engine, monkeypatch):
    with image_with(monkeypatch, {FILTER: b""}):
        result = extract(EXAMPLES / "notes.odt")
    assert (result.reason, result.text, result.attempts) == ("engine", "", ())


def test_absent_ocr_data_is_a_note_with_its_command(bubblewrap_engine, monkeypatch):
    models = "opt/sandboxx/tessdata/{}.traineddata".format
    monkeypatch.setattr(checks, "_LINES", {})
    with image_with(monkeypatch, dict.fromkeys(map(models, tessdata.AUTOMATIC), "")) as root:
        assert list(checks.examine(load({})))[-1].fix is None
        (root / models("Cyrillic")).unlink()
        found = list(checks.examine(load({})))[-1]
    assert found.ok and "lacks the OCR data Cyrillic," in found.detail
    assert tessdata.install_command() in found.fix


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("setting", "value", "command"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", 1, "apparmor_parser -r /etc/apparmor.d/"),
        ("user/max_user_namespaces", 0, "sudo sysctl user.max_user_namespaces="),
    ],
)
def test_advice_where_bubblewrap_gets_no_namespace(
    bubblewrap_engine, monkeypatch, tmp_path, setting, value, command
):
    write(tmp_path / setting, f"{value}\n")
    monkeypatch.setattr(advice, "KERNEL_SETTINGS", tmp_path)
    with image_with(monkeypatch, {"opt/python/bin/python3": ""}):
        (found,) = checks.examine(load({}))
    assert not found.ok and command in found.fix


def test_advice_for_a_rootless_daemon(docker_engine, monkeypatch, tmp_path):
    monkeypatch.setattr(advice, "CGROUPS", tmp_path)
    engine = engines.create(load({}))
    assert "daemon's log" in advice.for_start(engine)
    monkeypatch.setattr(engine, "is_rootless", lambda: True)
    assert "cgroup v2" in advice.for_start(engine)
    write(tmp_path / "cgroup.controllers", "cpu memory pids")
    assert "enable-linger" in advice.for_start(engine)
    manager = tmp_path / f"user.slice/user-{os.getuid()}.slice/user@{os.getuid()}.service"
    write(manager / "cgroup.controllers", "memory pids")
    assert "Delegate=cpu memory pids" in advice.for_limits(engine)
    write(manager / "cgroup.controllers", "cpu memory pids")
    assert "Delegate" not in advice.for_limits(engine)
