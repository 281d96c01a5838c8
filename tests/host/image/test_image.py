"""Building the image by both routes, and choosing an engine."""

import json
import shutil
import subprocess
from pathlib import Path

import docker

from sandboxx import extract
from sandboxx.config.settings import load
from sandboxx.image import roots, tessdata
from sandboxx.sandbox import engines
from support import daemons
from support.commands import EXAMPLES, finish, run, start

INVOICE = EXAMPLES / "invoice.pdf"


def test_two_first_runs_at_once_build_one_image(bubblewrap_engine, empty_home):
    refused = run("extract", INVOICE, "--no-build")
    assert refused.code == 69 and "sandboxx image build" in refused.err

    both = [finish(process) for process in [start("extract", INVOICE) for _ in range(2)]]
    assert [(done.code, "Rechnung" in done.out) for done in both] == [(0, True)] * 2
    assert sorted("building the sandbox image" in done.err for done in both) == [False, True]
    (root,) = empty_home.glob("root-*")
    assert run("image", "build").out == f"{root}\n"

    outdated = empty_home / "root-0123456789abcdef"
    outdated.mkdir()
    assert run("prune").out == f"removed root {outdated}\n"
    assert extract(INVOICE, image=str(root), build=False).status == "ok"


def test_a_changed_host_library_outdates_the_image(tmp_path, monkeypatch):
    models = tessdata.models(None)
    stamp, library = json.loads(roots._stamp(models).read_text()), tmp_path / "libc.so.6"
    assert any(Path(path).name == library.name for path in stamp["inputs"])
    library.write_text("old")
    monkeypatch.setenv("SANDBOXX_IMAGE_DIR", str(tmp_path))
    inputs = [str(library)]
    roots._stamp(models).write_text(
        json.dumps(stamp | {"inputs": inputs, "state": roots._state(inputs)})
    )
    assert roots.current_name()
    library.write_text("patched")
    assert roots.current_name() is None


def test_the_containerfile_builds_on_a_debian_base(
    docker_engine, engines_at_hand, monkeypatch, tmp_path
):
    packages = "--include=python3,python3-venv,libseccomp2"
    mmdebstrap = [daemons.program("mmdebstrap"), "--quiet", "--variant=essential", packages]
    subprocess.run([*mmdebstrap, "bookworm", tmp_path / "base.tar"], check=True)
    with monkeypatch.context() as patch:
        patch.setenv("DOCKER_HOST", engines_at_hand.private("docker"))  # the build leaves layers
        with docker.from_env().api as api:
            api.import_image_from_file(str(tmp_path / "base.tar"), "debian-base")
        (tmp_path / "base.tar").unlink()
        built = run("image", "build", "--base", "debian-base", "--tag", "extractor:1", timeout=600)
        assert (built.code, built.out) == (0, "extractor:1\n"), built
        assert "Rechnung" in extract(INVOICE, image="extractor:1", build=False).text
        assert extract(INVOICE, image="debian-base").reason == "engine"
        assert extract(INVOICE, image="absent").reason == "engine"


def test_auto_takes_bubblewrap_only_where_docker_is_not_set_up(
    bubblewrap_engine, monkeypatch, tmp_path, caplog
):
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setattr(engines, "DOCKER_SOCKET", str(tmp_path / "docker.sock"))
    result = extract(INVOICE, engine="auto")
    assert (result.status, result.engine) == ("ok", "bubblewrap")
    assert "the engine is bubblewrap" in caplog.text

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "which", lambda _: None)
        assert "apt-get install bubblewrap" in extract(INVOICE, engine="auto").message

    for sign, content in (("docker.sock", ""), ("config.json", '{"currentContext": "colima"}')):
        (tmp_path / sign).write_text(content)
        assert engines.name_of(load({"engine": "auto"})) == "docker"
        (tmp_path / sign).unlink()
