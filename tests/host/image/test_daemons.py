"""Daemons that are set up in other ways, and what ours leave of a machine."""

import ctypes
import io
import os
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import docker
import pytest

from sandboxx import extract
from sandboxx.config.settings import load
from sandboxx.image import roots
from sandboxx.model.deadline import Deadline
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.docker import build
from sandboxx.sandbox.engines.docker.daemon import Daemon
from support import daemons, standins
from support.commands import EXAMPLES

CLONE_NEWNET = 0x40000000


def import_empty_image(api, *name):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("empty"))
    api.import_image_from_data(content.getvalue(), *name)


def test_a_private_daemon_leaves_links_rules_and_images_as_they_were(daemon_engine):
    """The machine is played by a new network namespace, and its daemon by the session's."""

    def call(program, *words):
        return subprocess.check_output([daemons.program(program), *words], text=True)

    def state():
        with docker.from_env().api as api:
            images = set(api.images(all=True, quiet=True))
        return call("ip", "link"), call("nft", "--stateless", "list", "ruleset"), images

    def on_the_machine():
        assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0  # for this thread and its children
        call("ip", "link", "add", "docker0", "type", "bridge")
        call("nft", "add table ip filter; add chain ip filter DOCKER")
        before = state()
        with daemons.private(daemon_engine) as own, docker.APIClient(own.host) as api:
            import_empty_image(api, "empty")
            assert len(api.images()) == 1
        return before, state()

    with ThreadPoolExecutor(1) as thread:
        before, after = thread.submit(on_the_machine).result()
    assert "docker0" in before[0] and "DOCKER" in before[1] and before[2]
    assert after == before


def test_releases_share_a_layer_and_prune_spares_the_images_of_others(daemon_engine):
    with docker.from_env().api as api:
        known = set(api.images(all=True, quiet=True))
        import_empty_image(api)
        (foreign,) = set(api.images(all=True, quiet=True)) - known
        with standins.derived_root({f"{standins.GUEST}/new.py": ""}) as root:
            imported = build.from_root(Daemon(), root, Deadline())
        older = "sandboxx:0123456789abcdef"
        api.tag(imported, *older.split(":"))
        api.remove_image(imported)
        layers = [api.inspect_image(n)["RootFS"]["Layers"] for n in (older, roots.current_name())]
        assert layers[0][0] == layers[1][0] and layers[0][1] != layers[1][1]
        assert engines.create(load({})).remove_outdated_images() == [f"image {older}"]
        assert set(api.images(all=True, quiet=True)) == known | {foreign}
        api.remove_image(foreign)


@pytest.mark.parametrize(
    ("facts", "options"),
    [
        ({}, ["no-new-privileges"]),
        ({"DockerRootDir": "/var/snap/docker/common/var-lib-docker"}, []),
        (
            {"SecurityOptions": ["name=seccomp,profile=unconfined", "name=cgroupns"]},
            ["no-new-privileges", "seccomp=builtin"],
        ),
    ],
    ids=["usual", "snap", "desktop"],
)
def test_the_security_options_fit_the_daemon(docker_engine, monkeypatch, facts, options):
    info = Daemon.info
    monkeypatch.setattr(Daemon, "info", lambda self: info(self) | facts)
    assert Daemon().security_options() == options
    # Docker has the word `builtin` from version 23. `scripts/test-vm` runs it on such a daemon.
    if "seccomp=builtin" not in options:
        assert extract(EXAMPLES / "notes.odt").status == "ok"


def test_the_memory_is_that_of_the_daemon(docker_engine, monkeypatch):
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert engines.create(load({})).memory() == installed
    monkeypatch.setattr(Daemon, "info", lambda _: {"MemTotal": 2 << 30})
    assert engines.create(load({})).memory() == 2 << 30
    assert engines.jobs_of(load({})) == 1
