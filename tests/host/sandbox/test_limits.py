"""The daemonless engine's limits, from cgroups and from rlimits."""

import os
from pathlib import Path

import pytest

from sandboxx import Sandbox, extract
from sandboxx.config.settings import load
from sandboxx.model.deadline import Deadline
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.base import Limits
from sandboxx.sandbox.engines.bubblewrap import cgroups, hierarchies
from support import standins
from support.commands import finish, run, start, wait_until

THREADS = """
import threading
threading.stack_size(1 << 16)
started = 0
try:
    while started < 200:
        threading.Thread(target=hang, daemon=True).start()
        started += 1
except RuntimeError:
    pass
pages(str(started))
"""


@pytest.fixture
def with_cgroups(bubblewrap_engine):
    if not (found := cgroups.create(Limits.of(load({})))):
        pytest.skip("it takes a cgroup: root, or a systemd session")
    found.close()


@pytest.fixture(params=["cgroups", "rlimits"])
def limits(request, bubblewrap_engine, monkeypatch):
    if request.param == "cgroups":
        request.getfixturevalue("with_cgroups")
    else:
        monkeypatch.setattr(cgroups, "create", lambda _: None)
    return request.param


def test_memory_and_threads_are_bounded_and_the_doctor_says_how(limits, standin):
    with Sandbox(memory="512m", pids=16, attempts=1) as sandbox:
        assert sandbox.extract(standin("eat()")).reason == "oom"
        assert sandbox.extract(standin("segfault()")).reason == "crash"  # the kill counts once
        assert 0 < int(sandbox.extract(standin(THREADS)).text) < 16
    engine = engines.create(load({}))
    try:
        engine.prepare(Deadline())
        assert f"limits are {limits}" in engine.describe()
    finally:
        engine.close()


def test_a_crash_near_the_limit_is_no_oom_where_the_kernel_counts(with_cgroups, standin):
    result = extract(standin("held = b'x' * (150 << 20); segfault()"), memory="256m", attempts=1)
    assert result.reason == "crash"


def test_a_reader_that_only_thrashes_at_its_limit_is_out_of_memory(with_cgroups, variant_image):
    """The figures are made up, since thrashing depends on whose cgroup holds the page cache."""
    thrashing = """
import time
_usage = usage
def usage(pid):
    return _usage(pid) | {"major_faults": int(time.monotonic() * 1000)}
"""
    with (
        variant_image(append={"runtime/inspection.py": thrashing}),
        Sandbox(memory="256m", attempts=1, jobs=2) as sandbox,
    ):
        codes = "held = b'x' * (230 << 20); hang()", "time.sleep(3); pages('far from its limit')"
        results = sandbox.extract_many(map(standins.standin, codes))
        assert [result.reason for result in results] == ["oom", None]


def test_cpus(with_cgroups, standin):
    code = """
        began, used = time.monotonic(), time.process_time()
        while time.process_time() - used < 0.2:
            pass
        pages(str(time.monotonic() - began))
    """
    assert float(extract(standin(code), cpus=0.1).text) > 1


def test_a_killed_hosts_cgroups_go_with_the_next_run(with_cgroups, standin, tmp_path):
    def holding(process):
        links = (os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir())
        return [Path(link) for link in links if Path(link).parent in tops and "sandboxx-" in link]

    if not os.access(hierarchies.own_folders()["memory"], os.W_OK):
        pytest.skip("systemd removes the scope that it lent")
    tops = set(hierarchies.own_folders().values())
    (tmp_path / "hang").write_bytes(standin("out.pages(1); hang()"))
    metrics = tmp_path / "metrics"
    process = start("extract", tmp_path / "hang", "--metrics-file", metrics)
    wait_until(lambda: metrics.exists() and '{reader="pymupdf"} 1' in metrics.read_text())
    folders = holding(process)
    process.kill()
    finish(process)
    assert folders and run("extract", "-", input=standin("pages('next')")).code == 0
    assert not any(folder.exists() for folder in folders)


def test_auto_takes_bubblewrap_only_where_it_proves_all_limits(with_cgroups, monkeypatch, tmp_path):
    (tmp_path / "socket").touch()
    monkeypatch.setattr(engines, "DOCKER_SOCKET", str(tmp_path / "socket"))
    monkeypatch.setattr(engines, "_bubblewrap_proves", engines._bubblewrap_proves.__wrapped__)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    assert engines.name_of(load({"engine": "auto"})) == "bubblewrap"
    assert engines.name_of(load({"engine": "auto", "runtime": "runsc"})) == "docker"
    monkeypatch.setattr(cgroups, "create", lambda _: None)
    assert engines.name_of(load({"engine": "auto"})) == "docker"
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)  # outside Docker's group
    assert engines.name_of(load({"engine": "auto"})) == "bubblewrap"
