"""The server under its default settings."""

import http.client
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from urllib.parse import urlsplit

import documents
import load
from documents import DOCUMENTS, SMALL_PDF, SMALL_PDF_END
from measuring import Bench, giving, interleaved, sandboxx, timed

_BURST = 500
_FLAGS = ("--engine", "auto")


def _send(server: load.Server, data: bytes) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=300)
    connection.request("POST", "/v1/extract", data)
    return connection


def _answer(connection: http.client.HTTPConnection) -> str:
    with closing(connection):
        return connection.getresponse().read().decode()


def burst(bench: Bench) -> None:
    """500 small uploads at once"""
    uploads = [load.ordinary(number) for number in range(_BURST)]
    with load.started(*_FLAGS) as server:
        began = time.perf_counter()
        connections = [_send(server, upload.data) for upload in uploads]
        texts = [json.loads(_answer(connection)).get("text") for connection in connections]
        bench.show("all answered after", f"{time.perf_counter() - began:.1f} s")
        right = sum(text == upload.text for text, upload in zip(texts, uploads, strict=True))
        bench.target("right answers", right, least=_BURST)
        bench.target("the server's peak memory: MB", server.memory("VmHWM") / 1e6, most=150)


def lane(bench: Bench) -> None:
    """An ordinary upload behind four endless ones"""
    endless, waits = DOCUMENTS["pdf-form-recursion.pdf"](), list[float]()
    with load.started(*_FLAGS) as server, ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(closing(_send(server, endless)))
        for _ in range(10):  # the first comes right behind them, which is the worst
            time.sleep(0.1 if not waits else 1)
            waits.append(timed(giving(SMALL_PDF_END, lambda: _answer(_send(server, SMALL_PDF)))))
    bench.target("slowest of 10: seconds", max(waits), most=6)


def uploads(bench: Bench) -> None:
    """A folder of mixed documents from 8 clients, beside `batch`"""
    folder = bench.mixed_folder(documents.mixed)
    files = [path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()]
    with load.started(*_FLAGS) as server, ThreadPoolExecutor(8) as clients:
        works: dict[str, Callable[[], str]] = {
            "server": lambda: "".join(clients.map(lambda f: _answer(_send(server, f)), files)),
            "batch": partial(sandboxx, "batch", folder, codes=(0, 1)),
        }
        checked = {name: giving('"status": "ok"', work, 100) for name, work in works.items()}
        bench.show_times(took := interleaved(checked, 3))
    bench.target("the server's rate / batch's", took["batch"] / took["server"], least=0.8)
