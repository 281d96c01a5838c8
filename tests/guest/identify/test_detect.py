import io
import random
import zipfile

import pytest

from generators import ordinary
from generators.writers import compound
from support import commands
from support.commands import EXAMPLES, FILES
from support.odf_builder import p, zipped
from support.pdfs import of_pages, texts

ZIP_CUT = "it is cut off, or its zip directory is broken"
OLE_CUT = "its compound file directory is cut off or broken"


def archive(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name in names:
            file.writestr(name, "<a/>")
    return buffer.getvalue()


def refusal(result):
    assert (result.status, result.text) == ("unreadable", "")
    return result.reason, result.message


@pytest.mark.parametrize("name", ["letter.pdf", "letter.doc", "letter"])
def test_the_name_makes_no_difference(read, tmp_path, name):
    (tmp_path / name).write_bytes((EXAMPLES / "letter.docx").read_bytes())
    result = read(tmp_path / name)
    assert (result.format, result.text) == ("docx", read(EXAMPLES / "letter.docx").text)


@pytest.mark.parametrize("before", [b"\xef\xbb\xbf", b"\r\n\r\n", b"\x1b%-12345X@PJL ENTER\n"])
def test_a_pdf_after_a_preamble(read, before):
    result = read(before + of_pages("Body").save())
    assert (texts(result), result.warnings) == (["Body"], ())


def test_a_package_after_blank_lines(read):
    assert read(b"\n\n" + (EXAMPLES / "notes.odt").read_bytes()).format == "odt"


def test_empty_and_random_files(read):
    assert refusal(read(b"")) == ("unsupported", "the file is empty")
    noise = random.Random(1).randbytes(5000)
    assert refusal(read(noise)) == ("unsupported", "it is of no known format")


CUT = {
    "pdf": ((EXAMPLES / "invoice.pdf").read_bytes(), "it is cut off, or has no pages"),
    "docx": ((EXAMPLES / "letter.docx").read_bytes(), ZIP_CUT),
    "xlsx": ((EXAMPLES / "budget.xlsx").read_bytes(), ZIP_CUT),
    "pptx": ((EXAMPLES / "slides.pptx").read_bytes(), ZIP_CUT),
    "odt": ((EXAMPLES / "notes.odt").read_bytes(), ZIP_CUT),
    "ods": (ordinary.ods(5), ZIP_CUT),
    "odp": (zipped("presentation", p("Slide")), ZIP_CUT),
    "doc": ((FILES / "locked" / "letter.doc").read_bytes(), OLE_CUT),
    "xls": ((FILES / "report.xls").read_bytes(), OLE_CUT),
    "ppt": ((FILES / "harvest.ppt").read_bytes(), OLE_CUT),
}


@pytest.mark.parametrize("kind", CUT)
def test_a_cut_off_file_is_called_so(read, kind):
    data, message = CUT[kind]
    assert refusal(read(data[: len(data) // 2])) == ("corrupt", message)
    reason, message = refusal(read(data[:40]))
    assert reason == "corrupt"
    assert "cut off" in message


def test_a_cut_off_rtf_gives_its_text_so_far(read):
    result = read(rb"{\rtf1\ansi First line\par Second li")
    assert result.text == "First line\nSecond li"
    assert [warning.code for warning in result.warnings] == ["damaged"]


LOOKALIKES = {
    "a Pages, Numbers or Keynote document": archive("Index/Document.iwa"),
    "an Office package without a document, workbook or presentation": archive(
        "[Content_Types].xml"
    ),
    "an OpenDocument formula or database, or an OpenOffice.org 1 file": archive(
        "content.xml", "META-INF/manifest.xml"
    ),
    "a compound (OLE) file of another program": compound.pack({"Catalog": b"?"}),
    "PostScript": b"%!PS-Adobe-3.0\nshowpage\n",
    "a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\nsize 5\n",
    "a file that starts with zero bytes": bytes(4096),
}


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_a_lookalike_is_named(read, kind):
    message = f"it is {kind}, which is not a supported format"
    assert refusal(read(LOOKALIKES[kind])) == ("unsupported", message)


def test_a_refusal_is_one_line(tmp_path):
    (tmp_path / "report.pdf").write_text("%!PS-Adobe-3.0\nshowpage\n")
    done = commands.run("extract", "report.pdf", cwd=tmp_path)
    assert (done.code, done.out) == (2, "")
    assert done.err.count("\n") == 1
    assert done.err.startswith("sandboxx: report.pdf: unsupported: it is PostScript")
