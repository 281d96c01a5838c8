"""Real servers, each on a loopback port of its own."""

import os
import socket
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support import commands


class Server:
    def __init__(self, process, stack):
        self.process, self._stack = process, stack
        self.log = ""
        while "listening on" not in self.log:
            line = process.stderr.readline().decode()
            assert line, self.log
            self.log += line
        self.url = self.log.split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        self.http = stack.enter_context(
            httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        )

    def extract(self, document, headers=None, **parameters):
        return self.http.post("/v1/extract", content=document, headers=headers, params=parameters)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def wait_for(self, name, value):
        commands.wait_until(lambda: self.metric(f"sandboxx_{name}") == value)

    def wait_for_health(self, state):
        commands.wait_until(lambda: self.http.get("/healthz").json() == {"status": state}, 120)

    def connect(self):
        return self._stack.enter_context(socket.create_connection(("127.0.0.1", self.port), 30))

    def begin(self, body, *headers, length=None):
        """Send a request by hand, and leave its answer unread."""
        framing = f"Content-Length: {len(body) if length is None else length}"
        if "Transfer-Encoding: chunked" not in headers:
            headers = (*headers, framing)
        head = "\r\n".join(("POST /v1/extract HTTP/1.1", "Host: localhost", *headers, "", ""))
        connection = self.connect()
        connection.sendall(head.encode() + body)
        return connection

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            self.log += commands.finish(self.process, timeout=60).err
        assert "this is a bug" not in self.log
        assert "ASGI" not in self.log
        return self.process.returncode


@contextmanager
def serving(*flags, env=None, health="ok"):
    with ExitStack() as stack:
        process = commands.start("serve", "--port", 0, "--jobs", 1, *flags, env=env, bufsize=0)
        stack.callback(process.kill)
        server = Server(process, stack)
        try:
            server.wait_for_health(health)
            yield server
        finally:
            server.stop()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(serving(*flags, **options))


@pytest.fixture(scope="module")
def server(request, engines_at_hand, tmp_path_factory):
    """One for a module, with its FLAGS, the stand-in image, and settings that it must ignore."""
    cache = tmp_path_factory.mktemp("server") / "cache"
    env = {
        "SANDBOXX_IMAGE": engines_at_hand.standin_image(),
        "SANDBOXX_CACHE": os.fspath(cache),
        "SANDBOXX_REUSE": "50",
        "SANDBOXX_PASSWORD": "pässwörd-密码",
    }
    env |= getattr(request.module, "ENV", {})
    with serving(*request.module.FLAGS, env=env) as running:
        if token := env.get("SANDBOXX_TOKEN"):
            running.http.headers["Authorization"] = f"Bearer {token}"
        yield running
    assert not cache.exists()
    assert "wörd" not in running.log
