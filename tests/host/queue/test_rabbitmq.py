"""The same batch on a real RabbitMQ, whose mailbox is other code than Redis's."""

import os
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest

from support import commands, daemons
from support.batches import by_file, fill, next_result

LONG = "\n".join(["Too long for one message."] * 50_000)
SERVER = "/usr/lib/rabbitmq/bin/rabbitmq-server"  # Debian's wrapper would switch the user


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture
def broker(tmp_path, monkeypatch):
    with ExitStack() as held:
        free = (held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3))
        port, nodes, names = (each.getsockname()[1] for each in free)
    environment = {
        "PATH": daemons.SEARCH_PATH,
        "HOME": tmp_path,
        "LANG": "C.UTF-8",
        "ERL_EPMD_PORT": names,
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "RABBITMQ_NODENAME": "test@localhost",
        "RABBITMQ_NODE_IP_ADDRESS": "127.0.0.1",
        "RABBITMQ_NODE_PORT": port,
        "RABBITMQ_DIST_PORT": nodes,
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}",
        "RABBITMQ_MNESIA_BASE": tmp_path / "data",
        "RABBITMQ_LOG_BASE": tmp_path / "log",
        "RABBITMQ_ENABLED_PLUGINS_FILE": tmp_path / "plugins",
    }
    options = {"env": {k: str(v) for k, v in environment.items()}, "stdout": subprocess.DEVNULL}
    with ExitStack() as running:
        for program, its_port in (("epmd", names), (SERVER, port)):
            process = subprocess.Popen(daemons.program(program), start_new_session=True, **options)
            running.enter_context(process)
            running.callback(os.killpg, process.pid, signal.SIGKILL)
            commands.wait_until(lambda its_port=its_port: listens(its_port), 90)
        monkeypatch.setenv("SANDBOXX_BROKER", f"amqp://guest:guest@127.0.0.1:{port}//")
        monkeypatch.chdir(tmp_path)
        yield


def test_a_killed_worker_loses_no_document(tmp_path, worker, start, standin):
    files = {f"{n:02}.pdf": standin(f"time.sleep(0.2); pages('Number {n}')") for n in range(20)}
    fill(tmp_path / "in", files | {"long.txt": LONG.encode()})
    doomed, survivor = worker("--jobs", 1), worker("--jobs", 1)
    process = start("batch", "in")
    lines = [next_result(process) for _ in range(4)]
    doomed.kill()
    done = commands.finish(process, timeout=60)
    texts = {name: line["text"] for name, line in by_file(lines + done.lines).items()}
    expected = {f"in/{n:02}.pdf": f"Number {n}" for n in range(20)} | {"in/long.txt": LONG}
    assert (done.code, texts) == (0, expected)
    survivor.terminate()
    assert commands.finish(survivor).code == 143
