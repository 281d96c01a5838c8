"""The compose file, built and brought up on a private daemon.

That daemon has no network, so the base image already holds the packages and the wheels.
SANDBOXX_TEST_WHOLE_CORPUS=1 sends it every hostile document, which takes minutes.
"""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import docker
import pytest

from generators import DOCUMENTS
from support import commands, daemons

DEPLOY = commands.PROJECT / "deploy"
PACKAGES = (
    "bubblewrap,ca-certificates,libseccomp2,libstdc++6,python3,python3-venv,tesseract-ocr-osd,"
    "tesseract-ocr-script-latn,tesseract-ocr-script-cyrl,tesseract-ocr-script-hans"
)
MANIFEST = tomllib.loads((commands.PROJECT / "hostile-corpus/manifest.toml").read_text())
HOSTILE = ("pdf-font-bomb.pdf", "pdf-filter-chain.pdf", "docx-entity-bomb.docx", "noise.docx")
if os.environ.get("SANDBOXX_TEST_WHOLE_CORPUS"):
    HOSTILE = tuple(name for name in MANIFEST if not name.startswith("ordinary-"))
UPLOAD = """
import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1", 9998, timeout=150)
connection.request("POST", "/v1/extract", sys.stdin.buffer.read())
sys.stdout.buffer.write(connection.getresponse().read())
"""


class Deployment:
    def __init__(self, host):
        self.environment = os.environ | {"DOCKER_HOST": host, "SANDBOXX_SERVER_BASE": "base"}
        self.api = docker.APIClient(host, "auto", timeout=300)
        pid = Path(host.removeprefix("unix://")).with_name("pid").read_text()
        self._enter = [daemons.program("nsenter"), "--net", "--target", pid]
        self.beside_it(daemons.program("ip"), "link", "set", "lo", "up")

    def beside_it(self, *command, **options):
        return subprocess.check_output([*self._enter, *command], **options)

    def compose(self, *arguments):
        command = [daemons.program("docker-compose"), "--project-name", "test", *arguments]
        return subprocess.run(
            command, cwd=DEPLOY, env=self.environment, capture_output=True, text=True
        )

    def extract(self, data):
        return json.loads(self.beside_it(sys.executable, "-c", UPLOAD, input=data))

    @property
    def container(self):
        (listed,) = self.api.containers(filters={"label": "com.docker.compose.service=sandboxx"})
        return self.api.inspect_container(listed["Id"])


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    daemons.program("docker-compose")
    folder = tmp_path_factory.mktemp("deploy")
    (folder / "pip.conf").write_text("[global]\nno-index = true\nfind-links = /wheels\n")
    with daemons.private("docker") as daemon:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        download += ["--python-version", "3.11", "--only-binary=:all:", "--dest", folder / "wheels"]
        for lock in (DEPLOY, commands.PROJECT / "image"):
            subprocess.run([*download, "--requirement", lock / "requirements.txt"], check=True)
        hooks = [
            f"--customize-hook=copy-in {folder}/{pair}" for pair in ("wheels /", "pip.conf /etc")
        ]
        bootstrap = [daemons.program("mmdebstrap"), "--quiet", "--variant=essential", *hooks]
        subprocess.run(
            [*bootstrap, f"--include={PACKAGES}", "bookworm", folder / "base.tar"], check=True
        )
        deployment = Deployment(daemon.host)
        with deployment.api as api:
            api.import_image_from_file(str(folder / "base.tar"), "base")
            (folder / "base.tar").unlink()
            started = deployment.compose("up", "--detach", "--build")
            assert started.returncode == 0, started.stdout[-2000:] + started.stderr[-2000:]
            try:
                commands.wait_until(lambda: has_spoken(api, deployment.container["Id"]), 120)
                yield deployment
            finally:
                deployment.compose("down", "--volumes", "--timeout", "1")


def has_spoken(api, container):
    log = api.logs(container).decode()
    assert not api.inspect_container(container)["RestartCount"], log
    return "listening on" in log


def test_it_runs_with_no_privilege_and_the_doctor_passes_inside(deployment):
    found = deployment.container
    assert found["Config"]["User"] == "10001:10001"
    given = [
        found["HostConfig"][key] for key in ("ReadonlyRootfs", "Privileged", "CapDrop", "CapAdd")
    ]
    assert given == [True, False, ["ALL"], None]
    assert [(mount["Type"], mount["Destination"]) for mount in found["Mounts"]] == [
        ("volume", "/spool")
    ]
    doctor = deployment.compose("exec", "-T", "sandboxx", "sandboxx", "doctor")
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr


def test_it_reads_documents_and_scans_and_outlives_hostile_ones(deployment):
    for name in HOSTILE:
        result = deployment.extract(DOCUMENTS[name]())
        assert (result["reason"] or "ok") in (*MANIFEST[name]["outcomes"], "too_large"), name
    for name, word in (("invoice.pdf", "Rechnung"), ("scan.png", "ferry")):
        assert word in deployment.extract((commands.EXAMPLES / name).read_bytes())["text"]
    assert deployment.container["RestartCount"] == 0


def test_under_docker_s_own_profile_it_does_not_start_and_says_why(deployment):
    api = deployment.api
    container = api.create_container("sandboxx-server", network_disabled=True)
    api.start(container)
    assert api.wait(container)["StatusCode"] != 0
    log = api.logs(container).decode()
    assert "namespace" in log and "listening" not in log, log
