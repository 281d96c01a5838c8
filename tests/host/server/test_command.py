"""Starting, guarding and stopping a server."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from http.client import HTTPResponse

import httpx
import pytest

from generators import ordinary
from support import commands


def answer(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.load(response)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--host", "0.0.0.0"), "a token is needed"),
        (("--token-file", os.devnull), "is no token"),
        (("--token-file", "/no/such/file"), "cannot be read"),
        (("--deadline", "0"), "--deadline cannot be '0'"),
        ((), "Address already in use"),
    ],
)
def test_it_does_not_start(flags, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:  # so that no case can ever listen
        finished = commands.run("serve", "--port", taken.getsockname()[1], *flags)
    assert (finished.code, finished.err.count("\n")) == (64, 1)
    assert words in finished.err


def test_without_the_extra_it_says_how_to_install_it():
    hide = "sys.modules.update(dict.fromkeys(['fastapi', 'starlette', 'uvicorn']))"
    script = f"import sys; {hide}; from sandboxx.__main__ import main; main()"
    finished = subprocess.run(
        [sys.executable, "-c", script, "serve"], capture_output=True, text=True
    )
    assert (finished.returncode, finished.stderr.count("\n")) == (64, 1)
    assert "'.[server]'" in finished.stderr


def test_a_token_guards_all_but_health_and_layout_can_be_allowed(serve, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfsesame\r\n")
    server = serve("--token-file", tmp_path / "token", "--allow-layout", "-v")
    for wrong in (b"", b"Bearer", b"Bearer sesam", b"Basic sesame", b"Bearer s\xe9same"):
        response = server.extract(b"x", {"Authorization": wrong})
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    for route in ("/metrics", "/openapi.json", "/version"):
        assert server.http.get(route).status_code == 401
    headers = {"Authorization": "bearer sesame", "Host": "text.invalid"}
    result = server.extract(ordinary.pdf(1), headers, layout="true").json()
    assert result["pages"][0]["reader"] == "liteparse"
    server.stop()
    assert "sesam" not in server.log


def test_with_no_engine_it_is_unhealthy_and_says_why(serve, tmp_path):
    env = {"SANDBOXX_ENGINE": "docker", "DOCKER_HOST": f"unix://{tmp_path}/none"}
    server = serve(env=env | {"SANDBOXX_TOKEN": "sesame"}, health="no_sandbox")
    assert server.http.get("/healthz").status_code == 503
    assert server.extract(b"x").status_code == 401
    response = server.extract(ordinary.pdf(1), {"Authorization": "Bearer sesame"})
    assert (response.status_code, response.headers["Retry-After"]) == (503, "10")
    assert response.json()["reason"] == "engine"
    server.stop()
    assert server.log.count("Docker does not answer") == 1


def test_health_follows_the_engine(bubblewrap_engine, serve):
    """While its bwrap is away, the template still forks; the next cannot start."""
    real = shutil.which("bwrap")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        os.symlink(real, link := f"{folder}/bwrap")
        server = serve("--allow-anonymous", env={"PATH": f"{folder}:{os.environ['PATH']}"})
        os.unlink(link)
        assert server.extract(ordinary.pdf(1), {"Host": "text.invalid"}).status_code == 200
        commands.kill_sandboxes(server.process)
        server.wait_for_health("no_sandbox")
        assert server.extract(ordinary.pdf(1)).json()["reason"] == "engine"
        os.symlink(real, link)
        server.wait_for_health("ok")
        assert server.extract(ordinary.pdf(1)).status_code == 200


def test_the_deadline_covers_the_queue_and_all_attempts(standin, serve):
    server = serve("--deadline", 3, "--timeout", 2, "--attempts", 100)
    connections = [server.begin(standin("hang()")) for _ in range(3)]
    answers = [answer(connection) for connection in connections]
    assert {status for status, _ in answers} == {503}
    assert answers[0][1]["reason"] in ("timeout", "engine")  # the second sandbox may be late
    assert answers[2][1]["reason"] == "busy"
    attempts = [attempt for _, result in answers for attempt in result.get("attempts", ())]
    assert 0 < len(attempts) <= 6
    assert sum(attempt["seconds"] for attempt in attempts) < 6


def test_sigterm_lets_work_finish_and_leaves_no_sandbox(main_engine, standin, serve):
    server = serve()
    running = server.begin(standin("time.sleep(1); pages('running')"))
    server.wait_for("running_sandboxes", 1)
    queued = server.begin(standin("pages('queued')"))
    server.wait_for("server_queued", 1)
    assert server.stop() == 143
    assert [answer(each)[1]["text"] for each in (running, queued)] == ["running", "queued"]


def test_a_second_signal_drops_the_work(main_engine, standin, serve):
    server = serve("--timeout", "1h", "--deadline", "1h")
    running = server.begin(standin("hang()"))
    server.wait_for("running_sandboxes", 1)
    server.process.terminate()
    assert any(b"finishing" in line for line in server.process.stderr)
    with pytest.raises(httpx.TransportError):
        commands.wait_until(lambda: not server.http.get("/healthz"))
    assert server.stop() == 143
    assert running.recv(1) == b""


def test_under_load_each_upload_gets_its_own_answer():
    hostile = "pdf-form-loop.pdf", "docx-entity-bomb.docx", "noise.docx"
    script = commands.PROJECT / "bench/load.py"
    command = [sys.executable, script, "--clients", "24", "--uploads", "30", "--hostile", *hostile]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
