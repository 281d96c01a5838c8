"""Running commands in turn, and reporting what they took."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

SCRIPTS = Path(sys.executable).parent
# Settings of the caller's own would change what is measured.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("SANDBOXX_", "PYTHON")) or name == "SANDBOXX_IMAGE_DIR"
}
ENGINES = ("docker", "bubblewrap")
Work = Callable[[], object]


def call(*command: object, codes: tuple[int, ...] = (0,), stdin: bytes = b"", **env: str) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, input=stdin, capture_output=True, env=ENVIRONMENT | env)
    if done.returncode not in codes:
        sys.exit(f"{' '.join(words)} ended with {done.returncode}: {done.stderr.decode()[-500:]}")
    return done.stdout.decode()


def sandboxx(*arguments: object, codes: tuple[int, ...] = (0,), **env: str) -> str:
    return call(SCRIPTS / "sandboxx", *arguments, codes=codes, stdin=b"", **env)


def giving(words: str, work: Callable[[], str], times: int = 1) -> Work:
    """Work counts only if it gave the text."""

    def checked() -> None:
        if (found := work().count(words)) < times:
            sys.exit(f"{words!r} came out {found} times, not {times}")

    return checked


def timed(work: Work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def interleaved(works: Mapping[str, Work], rounds: int, rest: float = 0) -> dict[str, float]:
    """Median seconds of each. They take turns, so that a slow spell of the machine hits all."""
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            time.sleep(rest)
            seconds[name].append(timed(work))
    return {name: statistics.median(values) for name, values in seconds.items()}


def peak_memory(*arguments: object) -> tuple[float, int]:
    """In MB, of the sandboxx process alone, and the characters that it printed.

    getrusage would count bubblewrap's readers too.
    """
    command, peak = list(map(str, (SCRIPTS / "sandboxx", *arguments))), 0
    with tempfile.TemporaryFile("w+", encoding="utf-8") as printed:
        with subprocess.Popen(
            command, env=ENVIRONMENT, stdout=printed, stderr=subprocess.DEVNULL
        ) as process:
            while process.poll() is None:
                with suppress(OSError, IndexError):
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    peak = int(status.partition("VmHWM:")[2].split()[0])
                time.sleep(0.01)
        if process.returncode:
            sys.exit(f"sandboxx {arguments[0]} ended with {process.returncode}")
        printed.seek(0)
        return peak * 1024 / 1e6, sum(map(len, printed))


@dataclass
class Bench:
    folder: Path  # for generated documents
    rounds: int
    documents: Path | None
    large: Path | None
    pdfs: Path | None
    ratios: dict[str, float] = field(default_factory=dict)  # our time over a rival's
    misses: int = 0

    def write(self, name: str, data: bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
        return path

    def mixed_folder(self, generate: Callable[[], dict[str, bytes]]) -> Path:
        if not self.documents:
            for name, data in generate().items():
                self.write(f"mixed/{name}", data)
        self.documents = self.documents or self.folder / "mixed"
        return self.documents

    def ratio(self, what: str, figure: float, *, most: float = 0) -> None:
        self.ratios[what] = figure
        if most:
            self.target(what, figure, most=most)

    def host_memory(self, what: str, megabytes: float, characters: int) -> None:
        bound = 100 + 6 * characters / 1e6
        self.target(f"{what}, {characters:,} characters: the host's MB", megabytes, most=bound)

    def show(self, what: str, figure: str) -> None:
        print(f"  {what:58}{figure}", flush=True)

    def show_times(self, seconds: Mapping[str, float]) -> None:
        for name, value in seconds.items():
            self.show(name, f"{value * 1000:.0f} ms")

    def target(self, what: str, figure: float, *, most: float = 0, least: float = 0) -> None:
        met = figure >= least if least else figure <= most
        bound = f"at least {least:.3g}" if least else f"at most {most:.3g}"
        self.misses += not met
        self.show(what, f"{figure:.3g}  ({bound}: {'met' if met else 'MISSED'})")
