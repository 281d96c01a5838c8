"""Each line of the doctor holds, and fails when its protection is taken away."""

import os
import struct

import pytest

from sandboxx import extract
from sandboxx.config.settings import load
from sandboxx.doctor import checks
from sandboxx.sandbox.engines.bubblewrap import engine as bubblewrap
from sandboxx.sandbox.engines.docker import container
from support.commands import EXAMPLES, run

LINES = [
    *("engine", "network", "files", "user", "capabilities", "environment", "seccomp", "limits"),
    *("memory", "processes", "time"),
]
ALLOW_ALL = struct.pack("HBBI", 0x06, 0, 0, 0x7FFF0000)


def failing(monkeypatch, *names):
    """Looks at these lines alone, for time's sake."""
    monkeypatch.setattr(checks, "_LINES", {name: checks._LINES[name] for name in names})
    findings = list(checks.examine(load({})))
    assert all(bool(finding.fix) != finding.ok for finding in findings)
    return [finding.name for finding in findings if not finding.ok]


def weaken(monkeypatch, function, changes):
    real = getattr(container, function)
    monkeypatch.setattr(container, function, lambda *arguments: real(*arguments) | changes)


def test_all_hold(engine):
    done = run("doctor", "--json")
    assert [(check["name"], check["ok"]) for check in done.json["checks"]] == [
        (n, True) for n in LINES
    ]
    assert done.code == 0
    assert ("rlimits" in done.json["checks"][0]["detail"]) == (engine == "bubblewrap")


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
    weaken(monkeypatch, "host_config", host)
    weaken(monkeypatch, "container_config", container)
    assert failing(monkeypatch, line) == [line]
    if refused:  # as every run checks before it sends a document
        result = extract(EXAMPLES / "notes.odt")
        assert (result.reason, result.attempts) == ("engine", ())


def test_bubblewrap_with_no_network_namespace_and_no_rlimits(bubblewrap_engine, monkeypatch):
    arguments, command = bubblewrap.arguments, bubblewrap.command
    shared = lambda root: [word for word in arguments(root) if word != "--unshare-net"]  # noqa: E731
    monkeypatch.setattr(bubblewrap, "arguments", shared)
    monkeypatch.setattr(bubblewrap, "command", lambda preload, **_: command(preload=preload))
    lines = ["network", "limits", "memory", "processes"]
    assert failing(monkeypatch, "files", *lines) == lines
    assert extract(EXAMPLES / "notes.odt").reason == "engine"


def test_bubblewrap_that_stays_root_on_the_host(bubblewrap_engine, monkeypatch):
    monkeypatch.setattr(bubblewrap, "outer_user", dict)
    assert failing(monkeypatch, "user") == (["user"] if os.geteuid() == 0 else [])


def test_an_image_with_no_filter_and_no_deadline(bubblewrap_engine, variant_image, monkeypatch):
    late = {"wire.py": "DEADLINE_GRACE_SECONDS = 1000"}
    with variant_image(append=late, replace={"seccomp.bpf": ALLOW_ALL}):
        assert failing(monkeypatch, "user", "seccomp", "time") == ["seccomp", "time"]


def test_a_reader_that_cannot_confine_itself_reads_nothing(bubblewrap_engine, variant_image):
    with variant_image(replace={"seccomp.bpf": b""}):
        result = extract(EXAMPLES / "notes.odt")
    assert (result.reason, result.text, result.attempts) == ("engine", "", ())
