"""Measure sandboxx against its targets and its peers. Exits 1 if a target is missed.

Needs Linux, Docker, bubblewrap, poppler and tesseract, and a machine that does nothing else.
"""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import bulk
import inside
import rivals
import serving
import single
from measuring import ENGINES, Bench, sandboxx

PROJECT = Path(__file__).resolve().parents[1]
SECTIONS = {
    section.__name__: section
    for section in (
        *(
            single.extract,
            rivals.tika,
            rivals.dense,
            rivals.workbook,
            rivals.warm,
            rivals.structure,
        ),
        *(inside.trees, inside.ocr, serving.burst, serving.lane, serving.uploads),
        *(single.stages, bulk.batch, bulk.reuse, single.pages, single.large),
        *(single.guards, bulk.memory, bulk.index, single.server),
    )
}


def draw(ratios: dict[str, float], file: Path) -> None:
    from matplotlib import pyplot

    names = sorted(ratios, key=ratios.__getitem__, reverse=True)
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sandboxx"})
    figure, axes = pyplot.subplots(figsize=(7, 2.6), layout="constrained")
    bars = axes.barh(names, [ratios[name] for name in names], color="#1f6feb")
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(1, color="#57606a", linestyle="--", linewidth=1)
    axes.set_xlabel("our time / that of a tool with no sandbox")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--rounds", type=int, default=21, help="for what takes under a second")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the ratios to rivals")
    parser.add_argument(
        "--documents",
        type=Path,
        metavar="DIR",
        help="in place of generated ones; Tika reads them too, with NO sandbox",
    )
    parser.add_argument(
        "--large", type=Path, metavar="DIR", help="dense.pdf, large.xlsx, huge.xlsx"
    )
    parser.add_argument("--pdfs", type=Path, metavar="DIR", help="for `structure`")
    arguments = parser.parse_args()
    sections = arguments.sections or list(SECTIONS)
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no section is called {unknown.pop()}; there are {', '.join(SECTIONS)}")
    if arguments.documents and not arguments.documents.is_dir():
        parser.error(f"{arguments.documents} is no folder")

    for source in ("runner", "image/sandboxx_guest"):  # as an installation would
        compileall.compile_dir(PROJECT / source, quiet=1)
    for engine in ENGINES:
        sandboxx("image", "build", "--engine", engine)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            Path(folder),
            max(arguments.rounds, 1),
            arguments.documents,
            arguments.large,
            arguments.pdfs,
        )
        for name in sections:
            print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
            SECTIONS[name](bench)
    if arguments.chart:
        draw(bench.ratios, arguments.chart)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
