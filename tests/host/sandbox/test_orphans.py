"""What happens when the host or the daemon dies."""

import os
import time

import docker
import pytest

from sandboxx.model.deadline import Deadline
from sandboxx.sandbox.engines.docker import build as docker_build
from sandboxx.sandbox.engines.docker.daemon import Daemon
from support import daemons, standins
from support.commands import EXAMPLES, finish, run, sandboxes, start, wait_until


@pytest.fixture(scope="module")
def private_daemon(engines_at_hand):
    with daemons.private("docker") as daemon, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", daemon.host)
        image = docker_build.from_root(Daemon(), engines_at_hand.standin_root(), Deadline())
        patch.undo()
        yield daemon, image


@pytest.fixture
def own_daemon(private_daemon, docker_engine, monkeypatch):
    """The last test of this file stops it."""
    daemon, image = private_daemon
    with monkeypatch.context() as patch:
        patch.setenv("DOCKER_HOST", daemon.host)
        patch.setenv("SANDBOXX_IMAGE", image)
        yield daemon


def start_hanging(tmp_path):
    """Returns once the reader runs, which its memory in the metrics shows."""
    metrics = tmp_path / f"{time.time_ns()}.prom"
    (tmp_path / "hang").write_bytes(standins.standin("out.pages(1); hang()"))
    before = sandboxes()
    process = start("extract", tmp_path / "hang", "--json", "--metrics-file", metrics)
    reading = 'sandboxx_running_sandboxes{reader="pymupdf"} 1'
    wait_until(lambda: metrics.exists() and reading in metrics.read_text())
    return process, sandboxes() - before


def test_a_killed_hosts_sandbox_stops_and_the_next_run_removes_it(engine, standin, tmp_path):
    process, orphan = start_hanging(tmp_path)
    process.kill()
    finish(process)
    assert orphan
    wait_until(lambda: not sandboxes(running=True) & orphan, 20)
    assert run("extract", EXAMPLES / "notes.odt").code == 0
    assert not sandboxes() & orphan


def test_prune_removes_orphans_and_outdated_images_and_nothing_else(own_daemon, tmp_path):
    live, kept = start_hanging(tmp_path)
    try:
        dead, orphan = start_hanging(tmp_path)
        dead.kill()
        finish(dead)
        with docker.from_env().api as api:
            for name in ("0123456789abcdef", "mine"):
                api.tag(os.environ["SANDBOXX_IMAGE"], "sandboxx", name)
            done = run("prune", env={"SANDBOXX_IMAGE_DIR": str(tmp_path / "roots")})
            tags = {tag for image in api.images() for tag in image["RepoTags"]}
        assert orphan and sandboxes() == sandboxes(running=True) == kept
        assert tags == {"sandboxx:mine", os.environ["SANDBOXX_IMAGE"]}
        assert [line.split()[1] for line in done.out.splitlines()] == ["container", "image"]
    finally:
        live.terminate()
        finish(live)


def test_a_daemon_that_stops_in_mid_document_is_69(own_daemon, tmp_path):
    process, _ = start_hanging(tmp_path)
    own_daemon.stop()
    done = finish(process, timeout=20)  # far short of the document's 60 s
    assert (done.code, done.json["reason"], done.json["attempts"]) == (69, "engine", [])
