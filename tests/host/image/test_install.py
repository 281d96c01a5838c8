"""The package as users get it: outside the checkout, with no image built yet."""

import os
import shutil
import subprocess
import sys

import pytest

from sandboxx.image import roots
from support.commands import EXAMPLES, PROJECT


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def wheel(folder):
    """By way of the source distribution, so that it is whole too."""
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, PROJECT)
    return next(folder.glob("*.whl"))


def repository(folder):
    """A commit of the files as they are now."""
    listed = call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=PROJECT).stdout
    for name in listed.split("\0"):
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    author = ("-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        call("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, so that the dependencies are fetched once."""
    folder = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_installed_command_builds_its_image_and_reads(older_home, venv, source, tmp_path):
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python")
    if (venv / "bin/sandboxx").exists():
        call(*pip, "uninstall", "--yes", "sandboxx")
    call(*pip, "install", "--no-compile", source(tmp_path / "source"))

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    done = call(venv / "bin/sandboxx", "extract", EXAMPLES / "invoice.pdf", **outside)
    assert "Rechnung" in done.stdout and "building the sandbox image" in done.stderr
    assert roots.current_name(), "the package's recipe is not the checkout's"
    assert len(list(venv.glob("lib/*/site-packages/sandboxx/py.typed"))) == 1

    for extra, command in (("server", ["serve"]), ("queue", ["worker", "--broker=b", "--root=."])):
        done = subprocess.run([venv / "bin/sandboxx", *command], capture_output=True, **outside)
        assert (done.returncode, f"[{extra}]" in done.stderr.decode()) == (64, True)
