"""Files inside files, and scans."""

import io
import json
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PIL import Image

import documents
from documents import WORDS, ordinary
from measuring import Bench, call, giving, interleaved, peak_memory, sandboxx, timed

_SCAN_PAGES = 20


def _mail(number: int) -> bytes:
    body = "\n".join(" ".join(WORDS[at : at + 10]) for at in range(number, number + 200, 10))
    head = f"From: desk@example.org\nTo: all@example.org\nSubject: Letter {number}\n"
    return f"{head}Date: Sun, 01 Mar 2026 09:30:00 +0000\n\n{body}\n".encode()


def _mbox(files: list[bytes]) -> bytes:
    return b"".join(b"From desk@example.org Sun Mar  1 09:30:00 2026\n%b\n" % f for f in files)


def _zip(files: list[bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, file in enumerate(files):
            archive.writestr(f"{number}.docx", file)
    return packed.getvalue()


def _read_whole(file: Path, count: int) -> None:
    result = json.loads(sandboxx("extract", file, "--json"))
    if sum(child["end"] > child["start"] for child in result["children"]) != count:
        sys.exit(f"{file.name} was not read whole: {result['warnings']}")


def trees(bench: Bench) -> None:
    """An mbox of 10,000 mails and a zip of 1,000 documents, under default settings"""
    kinds: dict[str, tuple[Callable[[int], bytes], Callable[[list[bytes]], bytes], int]] = {
        "mbox": (_mail, _mbox, 10_000),
        "zip": (documents.letter, _zip, 1000),
    }
    for name, (make, pack, count) in kinds.items():
        files = [make(number) for number in range(count)]
        whole, tenth = (bench.write(f"{n}.{name}", pack(files[:n])) for n in (count, count // 10))
        for number, file in enumerate(files):
            bench.write(f"loose-{name}/{number}", file)
        loose = partial(sandboxx, "batch", bench.folder / f"loose-{name}", "--reuse", 200)
        took = {
            name: timed(partial(_read_whole, whole, count)),
            "  a tenth of it": timed(partial(_read_whole, tenth, count // 10)),
            "  loose, with --reuse": timed(giving('"status": "ok"', loose, count)),
        }
        bench.show_times(took)
        seconds, of_tenth, of_loose = took.values()
        bench.target("  inside / loose", seconds / of_loose, most=1)
        bench.target("  whole / a tenth", seconds / of_tenth, most=12)
        bench.host_memory("  it", *peak_memory("extract", whole))


def _scan(bench: Bench) -> Path:
    printed = bench.write("scans/printed.pdf", ordinary.pdf(_SCAN_PAGES))
    call("pdftoppm", "-r", 200, "-gray", printed, printed.with_suffix(""))
    first, *others = map(Image.open, sorted(printed.parent.glob("printed-*.pgm")))
    first.save(
        scan := printed.with_name("scan.pdf"), append_images=others, save_all=True, resolution=200
    )
    return scan


def _by_hand(file: Path) -> str:
    call("pdftoppm", "-r", 300, "-gray", file, file.with_suffix(""))
    pictures = sorted(file.parent.glob(f"{file.stem}-*.pgm"))
    return "".join(
        call("tesseract", page, "-", "-l", "Latin", OMP_THREAD_LIMIT="1") for page in pictures
    )


def ocr(bench: Bench) -> None:
    """A scan of 20 pages, and what OCR costs documents that have no scan"""
    file = _scan(bench)
    works = {
        "sandboxx": partial(sandboxx, "extract", file, "--jobs", 2),
        "pdftoppm and tesseract": partial(_by_hand, file),
    }
    checked = {name: giving(f"of {_SCAN_PAGES}", w, _SCAN_PAGES - 2) for name, w in works.items()}
    bench.show_times(took := interleaved(checked, 1))
    bench.ratio(
        "Scan / pdftoppm and tesseract", took["sandboxx"] / took["pdftoppm and tesseract"], most=0.6
    )

    lines = sandboxx("batch", bench.mixed_folder(documents.mixed), codes=(0, 1)).split("\n")[:-1]
    plain = [json.loads(line)["file"] for line in lines if '"reader": "tesseract"' not in line]
    batch = partial(sandboxx, "batch", *plain, "--ocr", codes=(0, 1))
    took = interleaved({mode: partial(batch, mode) for mode in ("auto", "never")}, 9)
    bench.target(f"auto / never, on {len(plain)} files", took["auto"] / took["never"], most=1.03)
