"""Clients that crowd in, dawdle or leave."""

import select

import pytest

from support import commands
from support.standins import standin

FLAGS = ("--queue", 2, "--client-timeout", 1)
HANGS, QUICK = standin("hang()"), standin("pages('done')")


@pytest.fixture(autouse=True)
def every_place_comes_back(server):
    yield
    server.wait_for("server_places_taken", 0)


def test_a_full_queue_refuses_unread_and_those_who_leave_make_room(server):
    running, beside = server.begin(HANGS), server.begin(HANGS)
    server.wait_for("running_sandboxes", 2)  # one job has a second place beside a long document
    queued = server.begin(HANGS)
    server.wait_for("server_queued", 1)

    with server.begin(b"", "Expect: 100-continue", length=1000) as unsent:
        assert unsent.recv(12) == b"HTTP/1.1 429"
    response = server.extract(QUICK)
    assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
    assert server.http.get("/healthz").status_code == 200
    commands.wait_until(lambda: server.metric("sandboxx_running_memory_bytes") > 1 << 20)

    queued.close()
    beside.close()
    server.wait_for("server_places_taken", 1)
    before = commands.sandboxes()
    running.close()
    server.wait_for("running_sandboxes", 0)
    commands.wait_until(lambda: before - commands.sandboxes())
    assert server.extract(QUICK).json()["text"] == "done"
    assert server.metric("sandboxx_server_requests_total", status="499") == 3


def test_a_client_that_leaves_in_mid_upload_is_not_read(server):
    before = server.metric("sandboxx_documents_total")
    with server.begin(QUICK, length=1000):
        server.wait_for("server_places_taken", 1)
    server.wait_for("server_places_taken", 0)
    assert server.metric("sandboxx_documents_total") == before


@pytest.mark.parametrize("drip", [b"", b"x"], ids=["stall", "drip"])
@pytest.mark.parametrize("part", ["head", "second head", "body"])
def test_a_slow_sender_times_out(server, part, drip):
    if part == "body":
        connection = server.begin(b"", length=100_000)
    else:
        connection = server.connect()
        if part == "second head":
            connection.sendall(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(1000).startswith(b"HTTP/1.1 200")
        connection.sendall(b"POST /v1/extract HTTP/1.1\r\nHost: ")
    commands.wait_until(
        lambda: select.select([connection], [], [], 0.1)[0] or connection.sendall(drip), 15
    )
    assert connection.recv(12) == b"HTTP/1.1 408"


def test_a_silent_connection_is_closed(server):
    assert server.connect().recv(1) == b""


def test_a_steady_sender_may_take_longer_than_the_timeout(server):
    piece = bytes(100_000)
    connection = server.begin(QUICK, length=len(QUICK) + 15 * len(piece))
    for _ in range(15):
        assert not select.select([connection], [], [], 0.1)[0]
        connection.sendall(piece)
    assert connection.recv(12) == b"HTTP/1.1 200"


def test_a_client_that_never_reads_is_dropped(server):
    connection = server.begin(standin("pages('密' * 8_000_000)"))
    assert connection.recv(12) == b"HTTP/1.1 200"
    server.wait_for("server_places_taken", 0)
    rest = b"".join(iter(lambda: connection.recv(1 << 20), b""))
    assert len(rest) < 24_000_000
    assert not rest.endswith(b"0\r\n\r\n")
