"""Many clients upload to one server at once, and a tenth of the uploads are hostile.

Starts its own `sandboxx serve` on loopback, with the engine that SANDBOXX_ENGINE names. Prints
the figures, and exits 1 if an answer is wrong, /healthz fails, memory passes its bound or anything
is left behind. Linux only.
"""

import argparse
import hashlib
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import docker
import httpx

from documents import CORPUS, DOCUMENTS, archive, ooxml, pdf
from sandboxx.config import settings
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.docker import ownership

MIB = 1 << 20
JOBS = 2
ENGINE = engines.name_of(settings.load({}))
# For each job one sandbox reads and one waits; four more may be on their way out. Without a daemon
# a sandbox is up to three processes, and so is a template.
MOST_SANDBOXES = (2 * JOBS + 4) * (1 if ENGINE == "docker" else 3)
HEALTH_SECONDS = 5
STATUS = {"ok": 200, "too_large": 413, "oom": 503, "timeout": 503, "crash": 503}


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    outcomes: tuple[str, ...] = ("ok",)
    contains: tuple[str, ...] = ()
    text: str | None = None  # all of it, for an ordinary upload

    def fault(self, response: httpx.Response) -> str | None:
        result = response.json()
        outcome = result["reason"] or "ok"
        if outcome not in self.outcomes or response.status_code != STATUS.get(outcome, 422):
            return f"{response.status_code} {outcome}: {result['message']}"
        if (result["file"], result["sha256"]) != (self.name, hashlib.sha256(self.data).hexdigest()):
            return "the answer is another upload's"
        whole = all(word in result["text"] for word in self.contains)
        if outcome == "ok" and not (whole and self.text in (None, result["text"])):
            return f"wrong text: {result['text'][:80]!r}"
        return None


def ordinary(number: int) -> Upload:
    text = f"This is upload {number} and no other"
    if number % 2:
        data = archive.pack(ooxml.docx([ooxml.paragraph(text)]))
        return Upload(f"{number}.docx", data, text=text)
    file = pdf.Pdf()
    file.text_page(text)
    return Upload(f"{number}.pdf", file.save(), text=text)


def make_uploads(count: int, names: list[str]) -> list[Upload]:
    manifest = tomllib.loads((CORPUS / "manifest.toml").read_text())
    rng = random.Random(1)
    names = names or [name for name in manifest if not name.startswith("ordinary-")]
    rng.shuffle(names)
    uploads = [ordinary(number) for number in range(count - count // 10)]
    for index in range(count // 10):
        name = names[index % len(names)]
        outcomes, contains = manifest[name]["outcomes"], manifest[name].get("contains", ())
        uploads.append(Upload(name, DOCUMENTS[name](), tuple(outcomes), tuple(contains)))
    rng.shuffle(uploads)
    return uploads


def _children(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                found += map(int, listing.read_text().split())
    return found


def _descendants(pid: int) -> set[int]:
    return {found for child in _children(pid) for found in (child, *_descendants(child))}


def _is_running(pid: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@dataclass
class Server:
    process: subprocess.Popen[str]
    url: str
    folder: str  # its TMPDIR
    log: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.listener = threading.Thread(target=self.log.extend, args=[self.process.stderr])

    def memory(self, key: str) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{key}:")[2].split()[0]) * 1024

    def open_uploads(self) -> int:
        count = 0
        for descriptor in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with suppress(OSError):
                count += os.readlink(descriptor).startswith(self.folder)
        return count

    def sandboxes(self) -> int:
        """Containers, or else the processes below it."""
        if ENGINE == "bubblewrap":
            return len(_descendants(self.process.pid))
        with docker.from_env().api as api:
            found = api.containers(all=True, filters={"label": ownership.LABEL})
        return sum(f" {self.process.pid} " in item["Labels"][ownership.LABEL] for item in found)


@contextmanager
def started(*flags: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [sys.executable, "-m", "sandboxx", "serve", "--port", "0", *flags],
            env=os.environ | {"TMPDIR": folder, "SANDBOXX_TOKEN": ""},
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            line = ""
            while "listening on" not in line:
                if not process.stderr or not (line := process.stderr.readline()):
                    sys.exit("the server did not start; try `sandboxx serve`")
            server = Server(process, line.split()[-1], folder)
            server.listener.start()
            while (state := httpx.get(f"{server.url}/healthz", trust_env=False).json()) != {
                "status": "ok"
            }:
                if state["status"] != "starting":
                    sys.exit("the server has no sandbox; try `sandboxx doctor`")
                time.sleep(0.2)
            yield server
        finally:
            process.terminate()
            process.wait()


@dataclass
class Run:
    server: Server
    misses: list[str] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    answer_seconds: list[float] = field(default_factory=list)
    health_seconds: list[float] = field(default_factory=list)
    most_sandboxes: int = 0

    def send(self, client: httpx.Client, upload: Upload) -> None:
        try:
            response = client.post("/v1/extract", files={"file": (upload.name, upload.data)})
            self.answer_seconds.append(response.elapsed.total_seconds())
            if fault := upload.fault(response):
                self.misses.append(f"{upload.name}: {fault}")
            self.statuses.append(response.status_code)
        except (httpx.HTTPError, KeyError, ValueError) as error:
            self.misses.append(f"{upload.name}: {error!r}")

    def watch(self, client: httpx.Client, done: threading.Event) -> None:
        while not done.wait(0.2):
            try:
                response = client.get("/healthz", timeout=HEALTH_SECONDS).raise_for_status()
                self.health_seconds.append(response.elapsed.total_seconds())
            except httpx.HTTPError as error:
                self.misses.append(f"/healthz: {error!r}")
            self.most_sandboxes = max(self.most_sandboxes, self.server.sandboxes())

    def expect(self, holds: object, miss: str) -> None:
        if not holds:
            self.misses.append(miss)

    def stop(self, client: httpx.Client) -> None:
        server = self.server
        metrics = client.get("/metrics").text
        self.expect("\nsandboxx_server_places_taken 0.0\n" in metrics, "a place is still taken")
        self.expect(not server.open_uploads(), "an upload is still open")
        processes = _descendants(server.process.pid)
        server.process.terminate()
        status = server.process.wait(60)
        server.listener.join()
        log = "".join(server.log)
        self.expect(status == 128 + signal.SIGTERM, f"the server ended with {status}")
        self.expect("bug" not in log and "Traceback" not in log, f"the server said: {log}")
        deadline = time.monotonic() + 5  # a killed process takes a moment to go
        while any(map(_is_running, processes)) and time.monotonic() < deadline:
            time.sleep(0.1)
        left = server.sandboxes() or any(map(_is_running, processes))
        self.expect(not left, "a sandbox is left")
        self.expect(not os.listdir(server.folder), "a temporary file is left")


def _spread(seconds: list[float]) -> str:
    if not seconds:
        return "none"
    return (
        f"{len(seconds)}, median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s"
    )


def measure(arguments: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    uploads = make_uploads(arguments.uploads, arguments.hostile)
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    with (
        started(
            "--engine", ENGINE, "--jobs", str(JOBS), "--timeout", "30", "--deadline", "20m"
        ) as server,
        httpx.Client(base_url=server.url, timeout=700, limits=limits, trust_env=False) as client,
        ThreadPoolExecutor(1) as watcher,
        ThreadPoolExecutor(arguments.clients) as clients,
    ):
        run, done = Run(server), threading.Event()
        idle, began = server.memory("VmRSS"), time.monotonic()
        watching = watcher.submit(run.watch, client, done)
        try:
            list(clients.map(lambda upload: run.send(client, upload), uploads))
        finally:
            done.set()
        seconds = time.monotonic() - began
        watching.result()
        peak, after = server.memory("VmHWM"), server.memory("VmRSS")
        run.stop(client)
    run.expect(peak <= arguments.memory * MIB, f"the server took over {arguments.memory} MiB")
    run.expect(run.most_sandboxes <= MOST_SANDBOXES, f"over {MOST_SANDBOXES} sandboxes at once")
    statuses = sorted(Counter(run.statuses).items())
    figures = {
        "server": f"{ENGINE}, {JOBS} jobs",
        "uploads": f"{len(uploads)}, {len(uploads) // 10} hostile, {arguments.clients} clients",
        "time": f"{seconds:.1f} s",
        "status": ", ".join(f"{status}: {count}" for status, count in statuses),
        "results": _spread(run.answer_seconds),
        "/healthz": _spread(run.health_seconds),
        "server memory": f"idle {idle // MIB}, peak {peak // MIB}, after {after // MIB} MiB",
        "most sandboxes": run.most_sandboxes,
    }
    return figures, run.misses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--uploads", type=int, default=500)
    parser.add_argument("--memory", type=int, default=400, help="the server's bound, in MiB")
    parser.add_argument(
        "--hostile", nargs="+", default=[], choices=DOCUMENTS, metavar="NAME", help="only these"
    )
    figures, misses = measure(parser.parse_args())
    for name, value in figures.items():
        print(f"{name:16}{value}")
    print("\n".join(f"MISS {miss}" for miss in misses) or "no miss")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
