import io
import subprocess
import sys
import tomllib
import zipfile
import zlib
from pathlib import Path

import pytest

from generators import DOCUMENTS, ordinary
from generators.writers import archive, deflate

CORPUS = Path(__file__).parents[1] / "hostile-corpus"
MANIFEST = tomllib.loads((CORPUS / "manifest.toml").read_text(encoding="utf-8"))
SAMPLE = [
    "noise.docx",
    "pdf-font-bomb.pdf",
    "ole-sector-loop.doc",
    "xlsb-far-cell.xlsb",
    "ordinary-500-slides.pptx",
    "ordinary-empty-rows.ods",
]


def generate(*arguments):
    command = [sys.executable, CORPUS / "generate.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_manifest_and_generators_name_the_same_files():
    assert sorted(MANIFEST) == sorted(DOCUMENTS)


def test_another_process_writes_the_same_bytes(tmp_path):
    assert generate(tmp_path, *SAMPLE).returncode == 0
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert written == {name: DOCUMENTS[name]() for name in SAMPLE}


def test_an_unknown_name_is_refused_before_anything_is_written(tmp_path):
    done = generate(tmp_path, "empty.pdf", "nothing.pdf")
    assert done.returncode == 2
    assert "nothing.pdf" in done.stderr
    assert not list(tmp_path.iterdir())


def test_repeated_blocks_unpack_with_the_right_checksums():
    content = ["start", deflate.Repeat("abc", 1_200_000), b"end"]
    whole = b"start" + b"abc" * 1_200_000 + b"end"
    assert zlib.decompress(deflate.wrapped(content)) == whole
    assert zipfile.ZipFile(io.BytesIO(archive.pack({"part": content}))).read("part") == whole


@pytest.mark.parametrize(
    ("make", "part", "last"),
    [
        (ordinary.docx, "word/document.xml", b">Page 7 of 7<"),
        (ordinary.pptx, "ppt/slides/slide7.xml", b">Slide 7 of 7<"),
        (ordinary.xlsx, "xl/sharedStrings.xml", b">Row 7<"),
        (ordinary.ods, "content.xml", b">Row 7<"),
    ],
)
def test_ordinary_documents_reach_the_size_asked_for(make, part, last):
    assert last in zipfile.ZipFile(io.BytesIO(make(7))).read(part)
