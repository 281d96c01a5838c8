"""One document at a time."""

import itertools
import json
import statistics
import sys
import time
import tomllib
from functools import partial
from pathlib import Path

import httpx

import load
import peers
from documents import CORPUS, DOCUMENTS, SMALL_PDF, SMALL_PDF_END, ordinary
from measuring import ENGINES, SCRIPTS, Bench, call, giving, interleaved, sandboxx, timed


def extract(bench: Bench) -> None:
    """A 4-page PDF, from the command's start to its end"""
    file = bench.write("small.pdf", SMALL_PDF)
    works = {
        "pdftotext, no sandbox": partial(call, "pdftotext", file, "-"),
        "our readers, no sandbox": partial(peers.unsandboxed, file),
        "sandboxx, no flag": partial(sandboxx, "extract", file),
        **{f"sandboxx, {e}": partial(sandboxx, "extract", file, "--engine", e) for e in ENGINES},
        "hand-written docker run": partial(call, *peers.docker_run(), stdin=SMALL_PDF),
        "MarkItDown, no sandbox": partial(call, SCRIPTS / "markitdown", file),
    }
    checked = {name: giving(SMALL_PDF_END, work) for name, work in works.items()}
    took = interleaved(checked, bench.rounds, rest=0.3)  # a daemon is still busy after a run
    bench.show_times(took)
    by_hand, markitdown = took["hand-written docker run"], took["MarkItDown, no sandbox"]
    bench.target("docker / docker run", took["sandboxx, docker"] / by_hand, most=1.15)
    bench.ratio("4-page PDF / MarkItDown", took["sandboxx, no flag"] / markitdown, most=0.15)


def stages(bench: Bench) -> None:
    """Where the time for that PDF goes, after Python's own start"""
    file, script = bench.write("small.pdf", SMALL_PDF), Path(__file__).with_name("stages.py")
    for engine in ENGINES:
        runs = [json.loads(call(sys.executable, script, file, engine)) for _ in range(bench.rounds)]
        bench.show_times({f"{engine}: {s}": statistics.median(r[s] for r in runs) for s in runs[0]})


def pages(bench: Bench) -> None:
    """20 pages of a PDF, on Docker"""
    short, long = (bench.write(f"{count}.pdf", ordinary.pdf(count)) for count in (20, 3000))
    read = partial(sandboxx, "extract", "--engine", "docker")
    folders = (bench.folder / f"cache-{number}" for number in itertools.count())
    hit = partial(read, short, "--json", "--cache", next(folders))
    hit()
    works = {
        "of 20": giving("Page 20 of 20", partial(read, short)),
        "of 3,000": giving("Page 1510 of 3000", partial(read, long, "--pages", "1491-1510")),
        "miss": giving('"cached": false', lambda: read(short, "--json", "--cache", next(folders))),
        "hit": giving('"cached": true', hit),
    }
    bench.show_times(took := interleaved(works, bench.rounds))
    bench.target("of 3,000 / of 20", took["of 3,000"] / took["of 20"], most=1.5)
    bench.target("cache hit / miss", took["hit"] / took["miss"], most=1 / 3)


def _read_at_once(bench: Bench, data: bytes) -> tuple[float, float]:
    """Median seconds of the command, and of the reader alone, which shows growth more sharply."""
    file, lines = bench.write("large", data), list[str]()
    read = partial(sandboxx, "extract", file, "--json", "--engine", "docker")
    whole = [timed(lambda: lines.append(read())) for _ in range(3)]
    attempts = [attempt for line in lines for attempt in json.loads(line)["attempts"]]
    if len(attempts) > len(lines):
        raise SystemExit(f"a large document took more than one attempt: {attempts}")
    return statistics.median(whole), statistics.median(a["seconds"] for a in attempts)


def large(bench: Bench) -> None:
    """Large ordinary documents, on Docker"""
    sizes = [
        *((ordinary.pdf, 300), (ordinary.pdf, 3000), (ordinary.docx, 1000), (ordinary.pptx, 500)),
        *((ordinary.xlsx, 200_000), (ordinary.ods, 200_000)),
    ]
    for make, size in sizes:
        seconds, reader = _read_at_once(bench, make(size))
        bench.target(f"{make.__name__} of {size:,}: seconds", seconds, most=15)
        tenth = _read_at_once(bench, make(size // 10))[1]
        bench.target("  its reader's time / that for a tenth", reader / tenth, most=10)
    padded = DOCUMENTS["ordinary-empty-rows.ods"]()
    bench.target("ods with a million empty rows: seconds", _read_at_once(bench, padded)[0], most=15)


def guards(bench: Bench) -> None:
    """Hostile documents that are refused, from the command's start to its end"""
    manifest = tomllib.loads((CORPUS / "manifest.toml").read_text())
    refusals = {"unsupported", "corrupt", "encrypted", "too_large", "unsafe"}
    names = [name for name, entry in manifest.items() if refusals >= set(entry["outcomes"])]
    files = [bench.write(f"refused/{name}", DOCUMENTS[name]()) for name in names]
    for engine in ENGINES:
        refuse = partial(sandboxx, "extract", "--engine", engine, codes=(2,))
        took = interleaved({file.name: partial(refuse, file) for file in files}, rounds=3)
        name, seconds = max(took.items(), key=lambda item: item[1])
        bench.target(f"{engine}, slowest of {len(files)} ({name})", seconds, most=2)


def server(bench: Bench) -> None:
    """A 4-page PDF to an idle server, on Docker"""
    file = bench.write("small.pdf", SMALL_PDF)
    with load.started("--engine", "docker") as running, httpx.Client(trust_env=False) as client:
        time.sleep(2)
        works = {
            "upload": lambda: client.post(f"{running.url}/v1/extract", content=SMALL_PDF).text,
            "extract": lambda: sandboxx("extract", file, "--engine", "docker"),
        }
        checked = {name: giving(SMALL_PDF_END, work) for name, work in works.items()}
        took = interleaved(checked, bench.rounds, rest=1.5)  # the server starts the next sandbox
    bench.show_times(took)
    bench.target("upload / extract", took["upload"] / took["extract"], most=0.25)
