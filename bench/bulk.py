"""Many documents."""

import json
import shlex
from functools import partial
from pathlib import Path

import documents
import peers
from documents import SMALL_PDF, SMALL_PDF_END, WORDS
from measuring import ENGINES, Bench, call, giving, interleaved, peak_memory, sandboxx, timed

_ROUNDS = 3
_SMALL_FILES = 40
_FAST = ("--engine", "docker", "--jobs", 2, "--reuse", 200)


def batch(bench: Bench) -> None:
    """4-page PDFs, two at a time, a sandbox each"""
    files = [bench.write(f"small/{number}.pdf", SMALL_PDF) for number in range(_SMALL_FILES)]
    xargs = ("xargs", "-0", "-n1", "-P2", "sh", "-c", f'{shlex.join(peers.docker_run())} < "$0"')
    works = {
        "xargs -P2 docker run": partial(call, *xargs, stdin=b"\0".join(map(bytes, files))),
        **{e: partial(sandboxx, "batch", *files, "--jobs", 2, "--engine", e) for e in ENGINES},
    }
    took = interleaved({n: giving(SMALL_PDF_END, w, len(files)) for n, w in works.items()}, _ROUNDS)
    for name, seconds in took.items():
        bench.show(name, f"{len(files) / seconds:.1f} a second")
    bench.target("docker / xargs", took["xargs -P2 docker run"] / took["docker"], least=1.5)


def _batch(folder: Path, engine: str, reuse: int, outputs: list[str]) -> None:
    flags = ("--engine", engine, "--jobs", 2, "--reuse", reuse)
    outputs.append(sandboxx("batch", folder, *flags, codes=(0, 1)))


def _comparable(output: str) -> dict[str, object]:
    results = [json.loads(line) for line in output.split("\n")[:-1]]
    for result in results:
        result["engine"] = None
        for file in (result, *result["children"]):
            file["attempts"] = [(a["reader"], a["outcome"]) for a in file["attempts"]]
    return {result["file"]: result for result in results}


def reuse(bench: Bench) -> None:
    """A folder of mixed documents, two at a time"""
    folder = bench.mixed_folder(documents.mixed)
    outputs: list[str] = []
    works = {
        f"{engine}, --reuse {n}": partial(_batch, folder, engine, n, outputs)
        for engine in ENGINES
        for n in (1, 200)
    }
    took = interleaved(works, rounds=1)
    first, *others = map(_comparable, outputs)
    for name, seconds in took.items():
        bench.show(name, f"{len(first) / seconds:.1f} a second")
    differ = {file for other in others for file in first if other.get(file) != first[file]}
    bench.target(f"results that differ between any two runs, of {len(first)}", len(differ), most=0)


def memory(bench: Bench) -> None:
    """Peak memory of the host process, on Docker"""
    few, many = (
        peak_memory("batch", documents.letters(bench.folder, count), *_FAST)[0]
        for count in (1000, 10_000)
    )
    bench.show("batch of 1,000 and of 10,000", f"{few:.1f} and {many:.1f} MB")
    bench.target("10,000 / 1,000", many / few, most=1.1)
    pdf = documents.pdf.Pdf()
    pdf.text_page("Little text")
    pdf.encoded(bytes(127 << 20), "")
    peak, _ = peak_memory("extract", bench.write("padded.pdf", pdf.save()), "--engine", "docker")
    bench.target("extract of 127 MiB with little text: MB", peak, most=100)
    emoji = bench.write("emoji.txt", ("\N{OTTER}" * 99 + "\n").encode() * 300_000)
    for to in ("text", "html"):
        bench.host_memory(f"emoji as {to}", *peak_memory("extract", emoji, "--to", to))


def index(bench: Bench) -> None:
    """An index of 10,000 documents of 1,000 words"""
    folder, db = documents.letters(bench.folder, 10_000), ("--db", bench.folder / "index")
    bench.show("first run", f"{timed(partial(sandboxx, 'index', folder, *db, *_FAST)):.0f} s")
    # With no engine to be had, a run that needed a sandbox would end with 69.
    no_engine = f"unix://{bench.folder}/absent.sock"
    again = partial(sandboxx, "index", folder, *db, "--engine", "docker", DOCKER_HOST=no_engine)
    queries = {
        "a word in every file": WORDS[0],
        **{f"its first {n} letters and *": f"{WORDS[0][:n]}*" for n in (2, 3)},
        "a rare word": WORDS[20_000],
        "a phrase of common words": f"{WORDS[0]} {WORDS[1]}",
    }
    searches = {name: partial(sandboxx, "search", words, *db) for name, words in queries.items()}
    works = {"nothing changed": again, "--version": partial(sandboxx, "--version"), **searches}
    bench.show_times(took := interleaved(works, bench.rounds))
    bench.target("nothing changed: seconds", took["nothing changed"], most=3)
    slowest = max(took[name] for name in queries)
    bench.target("slowest search / --version", slowest / took["--version"], most=2)
