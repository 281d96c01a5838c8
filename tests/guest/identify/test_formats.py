"""Detection alone, in this process, on files made here."""

import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile

import pytest
from PIL import Image

from generators.writers import compound
from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.detect import Program, detect, without_preamble
from sandboxx_guest.identify.programs import is_program_name
from sandboxx_guest.shared import formats
from sandboxx_guest.shared.errors import Refusal
from support.commands import EXAMPLES
from support.odf_builder import zipped

PDF = b"%PDF-1.4\n1 0 obj\n<</Type/Catalog>>\nendobj\ntrailer\n<</Root 1 0 R>>\n%%EOF\n"
MAIL = b"From: ann@example.org\nTo: bo@example.org\nSubject: Hi\n\nHello\n"
ENVELOPE = b"From ann@example.org Mon Jun  1 10:00:00 2009\n"
DOCX = (EXAMPLES / "letter.docx").read_bytes()


def told(data, hint=""):
    return detect(Document(without_preamble(data), hint=hint))


def picture(kind):
    Image.new("RGB", (4, 4)).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def tar(name, data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as file:
        entry = tarfile.TarInfo(name)
        entry.size = len(data)
        file.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def stored(entries):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        for name, data in entries.items():
            file.writestr(name, data)
    return buffer.getvalue()


FILES = [
    *((kind, picture(kind)) for kind in formats.PICTURES),
    ("odg", zipped("graphics", "")),
    (
        "wordml",
        b'<?xml version="1.0"?><?mso-application progid="Word.Document"?>\n<w:wordDocument'
        b' xmlns:w="http://schemas.microsoft.com/office/word/2003/wordml"/>',
    ),
    (
        "spreadsheetml",
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>'.encode("utf-16"),
    ),
    ("eml", MAIL),
    ("eml", b"\xef\xbb\xbf" + MAIL.replace(b"\n", b"\r\n")),
    ("eml", ENVELOPE + MAIL + b"\nFrom here on it is the same mail.\n"),
    ("mbox", (ENVELOPE + MAIL + b"\n") * 2),
    ("mhtml", b"MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\n"),
    ("msg", compound.pack({"__properties_version1.0": b"?"})),
    ("zip", stored({"a.txt": "a"})),
    ("zip", stored({})),
    ("zip", stored({"letter.docx": DOCX})),
    ("zip", stored({"letter.docx": DOCX, "b": "b" * 500})[:-400]),
    ("zip", stored({"content.xml": "<a/>", "mimetype.txt": "a"})),
    ("epub", stored({"META-INF/container.xml": "<a/>", "book.opf": "<a/>"})),
    ("gz", gzip.compress(b"a")),
    ("bz2", bz2.compress(b"a")),
    ("xz", lzma.compress(b"a")),
    ("7z", b"7z\xbc\xaf\x27\x1c" + bytes(30)),
    ("rar", b"Rar!\x1a\x07\x01\0"),
    ("html", b"<!-- saved -->\n<!DOCTYPE html><title>Sign in</title>"),
    ("html", b'<?xml version="1.0"?>\n<html xmlns="http://www.w3.org/1999/xhtml"/>'),
    ("html", b"<table><tr><td>1</table>"),
    ("xml", b"<?xml version='1.0'?><order/>"),
    ("xml", b"<order><item>1</item></order>\n"),
    ("markdown", b"# Title\n\nText\n\n## Part\n"),
    ("csv", "a;b\n1;2\n3;4\n".encode("utf-16")),
    ("txt", b"Well, yes\nWell, no\nWell, maybe\n"),
    ("txt", b"<ann> hello\n<bo> hi\n"),
    ("txt", b"From: the board\nTo: all staff\n\nA memo\n"),
    ("txt", b"BMW and MZ are makes.\n\x1b[1mBold\x1b[0m\n"),
    ("txt", "No mark of byte order".encode("utf-16-le")),
    ("txt", b"Every such file starts with %PDF-1.7 or the like."),
]


@pytest.mark.parametrize(("kind", "data"), FILES, ids=[kind for kind, _ in FILES])
def test_a_format_is_told_with_no_name(kind, data):
    assert told(data) == kind


HOLDERS = [
    ("tar", tar("a.pdf", PDF)),
    ("tar", tar("%PDF-1.4", PDF)),
    ("tnef", b"\x78\x9f\x3e\x22\0\0" + PDF),
    ("gz", gzip.compress(PDF, 0)),
    ("png", picture("png") + PDF),
    ("eml", MAIL + PDF),
    ("html", b"<html><pre>" + PDF + b"</pre></html>"),
    ("txt", b"The least that works:\n" + PDF + b"Try it.\n"),
    ("pdf", b"<br><b>Warning</b>: headers already sent\n" + PDF),
    ("pdf", b"<html><body>" + PDF + b"stream\0\1</body></html>"),
    ("pdf", b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\n\r\n" + PDF),
]


@pytest.mark.parametrize(("kind", "data"), HOLDERS, ids=[kind for kind, _ in HOLDERS])
def test_a_files_own_signature_counts_before_a_pdf_in_it(kind, data):
    assert told(data) == kind


def test_the_name_only_tells_texts_apart():
    assert [told(b"<p>a, b</p>", hint) for hint in ("markdown", "csv", "txt", "html")] == [
        *("markdown", "csv", "txt", "html")
    ]
    assert (told(PDF, "txt"), told(DOCX, "csv"), told(b"words", "eml")) == ("pdf", "docx", "txt")


@pytest.mark.parametrize("start", [b"", b"\xff\xfe", b"<html>"])
def test_junk_is_no_text_whatever_its_name(start):
    with pytest.raises(Refusal, match="no known format"):
        told(start + random.Random(1).randbytes(3000), "txt")


@pytest.mark.parametrize(
    "data",
    [
        b"MZ\x90\0" + bytes(60) + PDF,
        b"\x7fELF\2\1",
        b"\xcf\xfa\xed\xfe",
        b"L\0\0\0\x01\x14\x02\0",
        stored({"META-INF/MANIFEST.MF": "", "Main.class": ""}),
    ],
    ids=["pe", "elf", "mach-o", "lnk", "jar"],
)
def test_a_program_is_refused_as_one(data):
    with pytest.raises(Program) as refusal:
        told(data)
    assert refusal.value.reason == "unsupported"


def test_names_of_programs():
    assert all(map(is_program_name, ["invoice.pdf.EXE", "a/run.vbs", "open.js. "]))
    assert not any(map(is_program_name, ["exe", "data.json", "setup.exe.txt"]))
