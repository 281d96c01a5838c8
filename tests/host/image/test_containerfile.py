"""The route for daemons on which the host's Python cannot run."""

import base64
import json
import subprocess

import docker
import pytest

from sandboxx import extract
from sandboxx.image import recipe
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.sandbox.engines.docker import build, containerfile, daemon
from support import daemons
from support.commands import EXAMPLES, run

INVOICE = EXAMPLES / "invoice.pdf"
# The private daemon has no network, so this is out of its reach at once.
REGISTRY = "127.0.0.1:5000"


@pytest.fixture
def sent(monkeypatch):
    """The requests that reach the daemon."""
    requests, send = [], daemon._Client.send
    monkeypatch.setattr(
        daemon._Client, "send", lambda c, r, **options: requests.append(r) or send(c, r, **options)
    )
    return requests


@pytest.fixture
def docker_config(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    return lambda **content: (tmp_path / "config.json").write_text(json.dumps(content))


def login(password):
    return {"auth": base64.b64encode(f"user:{password}".encode()).decode()}


def logins_in(requests):
    headers = [item for request in requests for item in request.headers.items()]
    return [json.loads(base64.urlsafe_b64decode(v)) for k, v in headers if "X-Registry" in k]


def test_it_builds_on_a_debian_base_and_leaves_nothing(
    docker_engine, docker_config, sent, monkeypatch, tmp_path
):
    packages = "--include=python3,python3-venv,libseccomp2,libstdc++6"
    mmdebstrap = [daemons.program("mmdebstrap"), "--quiet", "--variant=essential", packages]
    subprocess.run([*mmdebstrap, "bookworm", tmp_path / "base.tar"], check=True)
    (tmp_path / "deu.traineddata").write_text("Wörter")
    docker_config(auths={"other.example": login("secret")})
    options = {"base": "debian-base", "tessdata": tmp_path}
    with docker.from_env().api as api:
        api.import_image_from_file(str(tmp_path / "base.tar"), "debian-base")
        (tmp_path / "base.tar").unlink()
        before = set(api.images(all=True, quiet=True))

        assert "Rechnung" in extract(INVOICE, **options).text
        assert any("/build" in request.url for request in sent) and not logins_in(sent)
        flags = [f"--{name}={value}" for name, value in options.items()]
        built = run("image", "build", *flags, "--tag", "extractor:1")
        assert (built.code, built.out) == (0, "extractor:1\n"), built
        container = api.create_container("extractor:1", ["none"])
        assert api.get_archive(container, "/opt/sandboxx/tessdata/deu.traineddata")[1]["size"] == 7
        api.remove_container(container)
        assert "Rechnung" in extract(INVOICE, image="extractor:1", build=False).text
        assert extract(INVOICE, image="debian-base").reason == "engine"
        assert extract(INVOICE, image="absent").reason == "engine"
        for name in ("extractor:1", recipe.portable_name("debian-base", tmp_path)):
            api.remove_image(name)
        assert set(api.images(all=True, quiet=True)) == before

        (tmp_path / "assemble.py").write_text("raise SystemExit('no room')")
        files = recipe.files() | {"image/assemble.py": tmp_path / "assemble.py"}
        monkeypatch.setattr(recipe, "files", lambda: files)
        monkeypatch.setattr(containerfile, "_fetch_wheels", lambda *_: None)
        assert "cannot be built: no room" in extract(INVOICE, **options).message
        assert set(api.images(all=True, quiet=True)) == before
        api.remove_image("debian-base")


def test_a_pull_carries_only_the_login_of_its_registry(docker_engine, docker_config, sent):
    docker_config(auths={REGISTRY: login("right"), "other.example": login("secret")})
    assert "cannot be pulled" in extract(INVOICE, base=f"{REGISTRY}/python").message
    assert [found["password"] for found in logins_in(sent)] == ["right"]


@pytest.mark.parametrize("helper", [None, "exit 1", "echo nonsense", "echo {}"])
def test_a_broken_credential_helper_is_one_line(
    docker_engine, docker_config, monkeypatch, tmp_path, helper
):
    if helper:
        (tmp_path / "docker-credential-broken").write_text(f"#!/bin/sh\n{helper}\n")
        (tmp_path / "docker-credential-broken").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    docker_config(credsStore="broken")
    result = extract(INVOICE, base=f"{REGISTRY}/python")
    assert result.reason == "engine" and f"credential helper for {REGISTRY}" in result.message


def test_a_damaged_login_is_one_line(docker_engine, docker_config):
    docker_config(auths={"other.example": {"auth": "abc"}})
    message = extract(INVOICE).message
    docker_config()
    assert "config.json is damaged" in message


def test_an_error_that_has_only_its_detail_is_seen():
    with pytest.raises(EngineError, match="no space left"):
        build.follow([{"errorDetail": {"message": "no space left"}}], Deadline())


def test_wheels_are_chosen_for_the_python_of_the_base():
    lock = "a==1 \\\n    --hash=x\nb==2 ; python_full_version < '3.14' \\\n    --hash=y\n"
    for python, words in (("3.13.1", "a==1 --hash=x b==2 --hash=y"), ("3.14.0", "a==1 --hash=x")):
        assert containerfile.requirements_for(lock, python, "aarch64").split() == words.split()
