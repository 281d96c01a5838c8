"""Bursts wait, and long documents make room."""

import gzip
import json
import re
import select
from http.client import HTTPResponse

from support.commands import wait_until
from support.standins import standin

FLAGS = ("--jobs", 2, "--spool", 300_000, "--timeout", "1h", "--deadline", "1h")
QUICK = standin("pages('done')")


def answer(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.load(response).get("text")


def test_every_upload_of_a_burst_gets_its_own_answer(server):
    connections = [server.begin(standin(f"pages('{n}')")) for n in range(60)]
    assert list(map(answer, connections)) == [(200, str(n)) for n in range(60)]


def test_an_upload_with_no_room_on_disk_waits_unread_and_a_small_one_passes(server):
    first = server.begin(QUICK + bytes(100), length=200_000)
    server.wait_for("server_spooled_bytes", 200_000)
    second = server.begin(b"", "Expect: 100-continue", length=200_000)
    assert server.extract(QUICK).json()["text"] == "done"
    assert not select.select([second], [], [], 0.2)[0]
    first.sendall(bytes(200_000 - 100 - len(QUICK)))
    assert answer(first) == (200, "done")
    assert second.recv(100).startswith(b"HTTP/1.1 100")
    second.sendall(QUICK.ljust(200_000, b"\0"))
    assert answer(second) == (200, "done")


def test_a_body_of_unknown_length_takes_no_room_until_it_needs_it(server):
    with server.begin(b"", "Transfer-Encoding: chunked") as idle:
        server.wait_for("server_places_taken", 1)
        packed = gzip.compress(QUICK)
        assert answer(server.begin(packed, "Content-Encoding: gzip")) == (200, "done")
        assert server.metric("sandboxx_server_spooled_bytes") == 0
        idle.sendall(b"%x\r\n%b\r\n" % (100_000, bytes(100_000)))
        wait_until(lambda: server.metric("sandboxx_server_spooled_bytes") > 100_000)
    server.wait_for("server_spooled_bytes", 0)


def test_a_long_field_is_not_held_in_memory(server):
    pages = ",".join(["1"] * 5000)
    response = server.http.post("/v1/extract", data={"pages": pages}, files={"file": QUICK})
    assert response.status_code == 400


def test_short_documents_pass_endless_ones_and_a_long_one_still_finishes(server):
    long = server.begin(standin("time.sleep(5); pages('long')"))
    server.wait_for("running_sandboxes", 1)
    endless = [server.begin(standin("hang()")) for _ in range(2)]
    while not select.select([long], [], [], 0)[0]:
        assert server.extract(QUICK).json()["text"] == "done"
        assert server.metric("sandboxx_running_sandboxes") <= 2
    assert answer(long) == (200, "long")
    assert server.metric("sandboxx_server_stopped") > 0
    assert server.extract(QUICK).json()["text"] == "done"
    for connection in endless:
        connection.close()
    server.wait_for("server_places_taken", 0)


def test_a_document_that_made_room_is_read_again(server):
    slow = [server.begin(standin(f"time.sleep(2); pages('{n}')")) for n in range(3)]
    assert list(map(answer, slow)) == [(200, "0"), (200, "1"), (200, "2")]


def test_settings_come_from_a_file_or_variables_and_each_request_has_a_line(serve, tmp_path):
    (config := tmp_path / "sandboxx.toml").write_text("allow-anonymous = true\nqueue = 7\n")
    server = serve("--config", config, env={"SANDBOXX_QUEUE": "5", "SANDBOXX_PORT": "tcp://a:1"})
    assert server.metric("sandboxx_server_places") == 6
    headers = {
        "Host": "a.invalid",
        "Password": "secret",
        "Content-Disposition": "a; filename=private",
    }
    response = server.extract(b"%PDF-1.7 private", headers)
    server.stop()
    (line,) = re.findall(r"id=.*/v1/.*", server.log)
    expected = "route=/v1/extract status=422 format=pdf size=16 seconds=[0-9.]+ reason=corrupt"
    assert re.fullmatch(f"id={response.headers['X-Request-Id']} {expected}", line)
    assert "secret" not in server.log and "private" not in server.log
