"""A real Redis on a loopback port of its own, and real workers."""

import socket
import subprocess
from contextlib import suppress

import pytest
import redis

from support import commands, daemons
from support.batches import next_line


class Redis:
    password = "hush/hush"

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://:hush%2Fhush@127.0.0.1:{self.port}/0"
        self.client = redis.Redis("127.0.0.1", self.port, password=self.password, retry=None)
        self._folder = folder

    def start(self):
        words = f"--bind 127.0.0.1 --port {self.port} --requirepass {self.password}".split()
        command = [daemons.program("redis-server"), *words, "--save", ""]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        commands.wait_until(self._answers)

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()

    def stop(self):
        self._process.kill()
        self._process.wait()

    def waiting(self):
        return self.client.llen("sandboxx.jobs")

    def taken(self):
        return self.client.hlen("sandboxx.unacked")

    def mailboxes(self):
        return self.client.keys("sandboxx.batch.*")


@pytest.fixture
def broker(tmp_path, monkeypatch):
    server = Redis(tmp_path)
    server.start()
    monkeypatch.setenv("SANDBOXX_BROKER", server.url)
    monkeypatch.chdir(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def start():
    """Starts a command, and kills it if the test leaves it running."""
    started = []

    def start(*arguments, **options):
        started.append(commands.start(*arguments, bufsize=0, **options))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            process.send_signal(2)
    for process in started:
        with process, suppress(subprocess.TimeoutExpired):
            try:
                process.wait(10)
            finally:
                process.kill()


@pytest.fixture
def worker(broker, start, tmp_path):
    """Starts a worker whose root is the folder "in", and waits until it is ready."""
    (tmp_path / "in").mkdir(exist_ok=True)

    def worker(*arguments, **options):
        process = start("worker", "--root", "in", "--reuse", 50, *arguments, **options)
        assert "ready" in next_line(process.stderr)
        return process

    return worker
