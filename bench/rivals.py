"""The daemonless engine, with a fresh sandbox for each document, beside tools that have none."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import documents
from documents import SMALL_PDF, SMALL_PDF_END, ordinary
from measuring import Bench, Work, call, giving, interleaved, peak_memory, sandboxx
from sandboxx import Sandbox

ENGINE = ("--engine", "bubblewrap")
_ROUNDS = 3
_CALAMINE = """
import sys, python_calamine
book = python_calamine.CalamineWorkbook.from_path(sys.argv[1])
for name in book.sheet_names:
    rows = book.get_sheet_by_name(name).iter_rows()
    print("\\n".join("\\t".join(map(str, row)) for row in rows))
"""


def tika(bench: Bench) -> None:
    """A folder of mixed documents, two at a time, with OCR off on both sides"""
    folder = bench.mixed_folder(documents.mixed)
    ours = partial(sandboxx, "batch", folder, *ENGINE, "--jobs", 2, "--ocr", "never", codes=(0, 1))
    theirs = partial(call, sys.executable, Path(__file__).with_name("tika_folder.py"), folder)
    works = {"sandboxx": giving('"status": "ok"', ours, 100), "Tika": giving(" ", theirs, 10_000)}
    bench.show_times(took := interleaved(works, _ROUNDS + 2))
    bench.ratio("Mixed files / Tika", took["sandboxx"] / took["Tika"])
    bench.target("our rate / Tika's", took["Tika"] / took["sandboxx"], least=1.5)


def _large(bench: Bench, name: str, made: "partial[bytes]") -> Path:
    return bench.large / name if bench.large else bench.write(name, made())


def _whole_at_once(file: Path) -> None:
    result = json.loads(sandboxx("extract", file, "--json", *ENGINE))
    if result["truncated"] or result["warnings"] or len(result["attempts"]) > 1:
        sys.exit(f"{file.name} was not read whole at once: {result['attempts']}")


def dense(bench: Bench) -> None:
    """A dense PDF of 3,000 pages, with structure"""
    file = _large(bench, "dense.pdf", partial(ordinary.pdf, 3000))
    works = {
        "sandboxx": giving("\n", partial(sandboxx, "extract", file, *ENGINE), 60_000),
        "pdftotext": giving("\n", partial(call, "pdftotext", file, "-"), 60_000),
    }
    bench.show_times(took := interleaved(works, _ROUNDS))
    bench.ratio("Dense PDF / pdftotext", took["sandboxx"] / took["pdftotext"], most=4)
    _whole_at_once(bench.write("5000.pdf", ordinary.pdf(5000)))
    bench.show("5,000 pages", "read at the first attempt")


def workbook(bench: Bench) -> None:
    """Workbooks of 200,000 and of 615,000 rows of 10 cells"""
    file = _large(bench, "large.xlsx", partial(ordinary.xlsx, 200_000))
    works = {
        "sandboxx": giving("\n", partial(sandboxx, "extract", file, *ENGINE), 200_000),
        "calamine": giving("\n", partial(call, sys.executable, "-c", _CALAMINE, file), 200_000),
    }
    bench.show_times(took := interleaved(works, _ROUNDS))
    bench.ratio("Workbook / calamine", took["sandboxx"] / took["calamine"], most=1.5)
    _whole_at_once(huge := _large(bench, "huge.xlsx", partial(ordinary.xlsx, 615_000)))
    bench.host_memory("615,000 rows", *peak_memory("extract", huge, *ENGINE))


def warm(bench: Bench) -> None:
    """A 4-page PDF through a Sandbox that has read others"""
    file = bench.write("small.pdf", SMALL_PDF)
    with Sandbox(engine="bubblewrap") as sandbox:
        works: dict[str, Callable[[], str]] = {
            "sandboxx": lambda: sandbox.extract(file).text,
            "pdftotext": partial(call, "pdftotext", file, "-"),
        }
        checked = {name: giving(SMALL_PDF_END, work) for name, work in works.items()}
        interleaved(checked, 5)
        bench.show_times(took := interleaved(checked, bench.rounds))
    bench.ratio("Warm 4-page PDF / pdftotext", took["sandboxx"] / took["pdftotext"], most=3)


def structure(bench: Bench) -> None:
    """The time for a PDF page with its structure, on one core"""
    made = [] if bench.pdfs else [bench.write(f"pdfs/{n}.pdf", ordinary.pdf(1)) for n in range(50)]
    files = sorted(bench.pdfs.rglob("*.pdf")) if bench.pdfs else made
    call("pdfunite", *files, united := bench.folder / "united.pdf")
    with Sandbox(engine="bubblewrap", to="markdown", ocr="never", jobs=1) as sandbox:
        count = len(sandbox.extract(united).pages)
        works: dict[str, Work] = {
            "warm": partial(sandbox.extract, united),
            "fresh": lambda: list(map(sandbox.extract, files)),
        }
        took = interleaved(works, _ROUNDS)
    bench.target(f"ms a page, of {count} in one reader", 1000 * took["warm"] / count, most=20)
    bench.show("  with a fresh sandbox for each file", f"{1000 * took['fresh'] / count:.3g}")
