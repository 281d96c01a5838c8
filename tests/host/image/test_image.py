"""Building the image from the host's Python, and choosing an engine."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from sandboxx import extract
from sandboxx.config.settings import load
from sandboxx.image import roots, tessdata
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.sandbox import engines
from support.commands import EXAMPLES, PROJECT, finish, run, start

INVOICE = EXAMPLES / "invoice.pdf"
ASSEMBLE = runpy.run_path(str(PROJECT / "image/assemble.py"))


def test_two_first_runs_at_once_build_one_image(bubblewrap_engine, older_home):
    (outdated,) = older_home.glob("root-*")
    refused = run("extract", INVOICE, "--no-build")
    assert refused.code == 69 and "sandboxx image build" in refused.err

    both = [finish(process) for process in [start("extract", INVOICE) for _ in range(2)]]
    assert [(done.code, "Rechnung" in done.out) for done in both] == [(0, True)] * 2
    assert sorted("building the sandbox image" in done.err for done in both) == [False, True]
    (root,) = set(older_home.glob("root-*")) - {outdated}
    assert run("image", "build").out == f"{root}\n"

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


def test_a_library_that_python_names_relative_to_itself_goes_beside_it():
    library = "/uv/3.11/bin/../lib/libpython3.11.so.1.0"
    common = "\tlibm.so.6 => /usr/lib/libm.so.6 (0x1)\n\t/lib64/ld-linux-x86-64.so.2 (0x2)\n"
    for line in (library, f"$ORIGIN/../lib/libpython3.11.so.1.0 => {library}"):
        assert ASSEMBLE["library_places"](f"\t{line} (0x3)\n{common}", Path("/uv/3.11/bin/py")) == {
            "opt/python/lib/libpython3.11.so.1.0": library,
            "lib/libm.so.6": "/usr/lib/libm.so.6",
            "lib64/ld-linux-x86-64.so.2": "/lib64/ld-linux-x86-64.so.2",
        }


def test_a_root_that_does_not_start_is_not_kept(older_home):
    (older,) = older_home.glob("root-*")
    shutil.rmtree(next(older.glob("opt/python/*/python3*/ctypes")))
    with pytest.raises(EngineError, match=r"does not start .*ctypes.*; use another Python"):
        roots.ensure(True, Deadline())
    assert roots.current_name() is None and list(older_home.glob("root-*")) == [older]


def test_auto_takes_bubblewrap_where_docker_is_not_set_up(bubblewrap_engine, monkeypatch, tmp_path):
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setattr(engines, "DOCKER_SOCKET", str(tmp_path / "docker.sock"))
    result = extract(INVOICE, engine="auto")
    assert (result.status, result.engine) == ("ok", "bubblewrap")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "which", lambda *_, **__: None)
        assert "apt-get install bubblewrap" in extract(INVOICE, engine="auto").message

    (tmp_path / "docker.sock").touch()
    for proves, engine in ((True, "bubblewrap"), (False, "docker")):
        monkeypatch.setattr(engines, "_bubblewrap_proves", lambda _, proves=proves: proves)
        assert engines.name_of(load({"engine": "auto"})) == engine

    (tmp_path / "docker.sock").unlink()
    (tmp_path / "config.json").write_text('{"currentContext": "colima"}')
    assert engines.name_of(load({"engine": "auto"})) == "docker"
