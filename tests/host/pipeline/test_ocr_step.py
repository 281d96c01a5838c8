"""OCR as a step, with an engine that misbehaves on request."""

import pytest

from sandboxx import Sandbox
from support import standins

OCR = """
import ctypes, time
from sandboxx_guest.output.blocks import Paragraph

def read(document, out):
    for number in out.pages(5):
        with out.page(number):
            if number == 2 and b"crash" in document.data:
                ctypes.string_at(0)
            if number == 4 and b"hang" in document.data:
                time.sleep(3600)
            out.add([Paragraph(f"words {number}")])
"""
SCAN = """
for number in out.pages(5):
    with out.page(number):
        out.add([Paragraph(f"stamp {number}")])
        out.warn("no_text_layer", "it is a scan")
"""


@pytest.fixture(scope="module")
def image():
    files = standins.reader_files() | {f"{standins.GUEST}/readers/pictures/ocr.py": OCR}
    with standins.derived_root(files) as root:
        yield {"image": str(root), "engine": "bubblewrap"}


def test_a_page_that_crashes_or_hangs_costs_that_page_alone(image, tmp_path):
    with Sandbox(**image, timeout=1.5, jobs=2, cache=tmp_path) as sandbox:
        result = sandbox.extract(standins.standin(f"{SCAN}# crash, hang"))
        assert result.text.split("\n\n") == ["words 1", "stamp 2", "words 3", "stamp 4", "words 5"]
        assert [(n.code, n.pages) for n in result.warnings] == [
            *(("no_text_layer", (2,)), ("no_text_layer", (4,)))
        ]
        assert "crashed" in result.warnings[0].message and "time" in result.warnings[1].message
        assert (result.status, result.truncated) == ("ok", False)


def test_pages_are_cached_and_those_that_ocr_lost_are_tried_again(image, tmp_path):
    with Sandbox(**image, cache=tmp_path) as sandbox:
        good, hit = (sandbox.extract(standins.standin(SCAN)) for _ in range(2))
        assert (hit.cached, hit.text, hit.pages) == (True, good.text, good.pages)
        assert sandbox.extract(standins.standin(SCAN), ocr="never").text.startswith("stamp 1")
        first, again = (sandbox.extract(standins.standin(f"{SCAN}# crash")) for _ in range(2))
    assert again.text == first.text
    # Page 1 came from the job that crashed, so it was not kept.
    assert [(a.reader, a.outcome) for a in again.attempts[:2]] == [
        *(("pymupdf", "ok"), ("tesseract", "crash"))
    ]


def test_the_deadline_keeps_the_pages_read_and_names_those_left(image):
    with Sandbox(**image, jobs=1) as sandbox:
        sandbox.extract(standins.standin(SCAN))
        result = sandbox.extract(standins.standin(f"{SCAN}# hang"), deadline=2)
    assert (result.status, result.truncated, result.text.count("words")) == ("ok", True, 3)
    assert [(n.code, n.pages) for n in result.warnings] == [
        ("no_text_layer", (4, 5)),
        ("truncated", ()),
    ]
