"""Measure sandboxx against its targets and its peers. Exits 1 if a target is missed.

Needs Linux, Docker, bubblewrap and pdftotext, and a machine that does nothing else.
"""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import bulk
import single
from measuring import ENGINES, Bench, sandboxx

PROJECT = Path(__file__).resolve().parents[1]
SECTIONS = {
    section.__name__: section
    for section in (
        *(single.extract, single.stages, bulk.batch, bulk.reuse, single.pages, single.large),
        *(single.guards, bulk.memory, bulk.index, single.server),
    )
}


def draw(seconds: dict[str, float], file: Path) -> None:
    from matplotlib import pyplot

    names = sorted(seconds, key=seconds.__getitem__, reverse=True)
    colours = ["#1f6feb" if name.startswith("sandboxx") else "#afb8c1" for name in names]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sandboxx"})
    figure, axes = pyplot.subplots(figsize=(7, 2.6), layout="constrained")
    bars = axes.barh(names, [seconds[name] * 1000 for name in names], color=colours)
    axes.bar_label(bars, fmt="%.0f", padding=3)
    axes.set_xlabel("milliseconds for a 4-page PDF")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--rounds", type=int, default=21, help="for what takes under a second")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw `extract` here")
    parser.add_argument(
        "--documents",
        type=Path,
        metavar="DIR",
        help="for `reuse`, in place of generated ones; they are also read with NO sandbox",
    )
    arguments = parser.parse_args()
    sections = arguments.sections or list(SECTIONS)
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no section is called {unknown.pop()}; there are {', '.join(SECTIONS)}")
    if arguments.chart and "extract" not in sections:
        parser.error("--chart draws the section extract")
    if arguments.documents and not arguments.documents.is_dir():
        parser.error(f"{arguments.documents} is no folder")

    for source in ("runner", "image/sandboxx_guest"):  # as an installation would
        compileall.compile_dir(PROJECT / source, quiet=1)
    for engine in ENGINES:
        sandboxx("image", "build", "--engine", engine)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), max(arguments.rounds, 1), arguments.documents)
        for name in sections:
            print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
            SECTIONS[name](bench)
    if arguments.chart:
        draw(bench.latencies, arguments.chart)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
