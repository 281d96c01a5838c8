import base64
import io
import random
import struct
import zipfile
import zlib

import pytest

from sandboxx_guest.containers import package as packages
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.package import Package
from sandboxx_guest.shared.budget import Budget
from sandboxx_guest.shared.errors import Refusal

MARK = {"[Content_Types].xml": b"<Types/>"}


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def with_field(data, offset, layout, value):
    """The zip with a field of its last directory entry changed."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.rfind(b"PK\1\2") + offset, value)
    return bytes(changed)


def declaring(data, size):
    return with_field(data, 24, "<I", size)


def refusal(call, *arguments):
    with pytest.raises(Refusal) as raised:
        call(*arguments)
    return f"{raised.value.reason}: {raised.value}"


def test_a_part_counts_once_by_its_true_size_and_nested_packages_share_the_budget():
    inner = zipped({"a": b"x" * 200_000})
    document = Document(declaring(inner, 10), budget=Budget(300_000))
    assert document.package.read("a") == b"".join(document.package.stream("a")) == b"x" * 200_000
    assert document.budget.used == 200_000
    assert "unsafe: it unpacks to more than --max" in refusal(
        document.holding(inner).package.read, "a"
    )


def test_a_part_too_large_to_hold_is_refused_at_once_but_can_be_streamed():
    noise = random.Random(1).randbytes(4 << 20)
    package = Package(declaring(zipped({"a": noise}, zipfile.ZIP_STORED), 1536 << 20))
    assert refusal(package.read, "a") == "unsafe: its part a unpacks to more than 512 MiB"
    assert b"".join(package.stream("a")) == noise


def test_a_large_part_must_be_honest_and_no_mere_run_of_bytes(monkeypatch):
    data = zipped({"a": bytes(4 << 20), "b": b"<row><cell>same again</cell><cell/></row>" * 99_999})
    monkeypatch.setattr(packages, "UNQUESTIONED", 1 << 20)
    assert "500 times its size" in refusal(next, Package(data).stream("a"))
    assert "500 times its size" in refusal(Package(data).expect, ["a"])
    assert Package(data).read("b")
    assert "far more than it declares" in refusal(Package(declaring(data, 5)).read, "b")


def test_only_a_document_is_refused_for_what_an_archive_may_have():
    many = {str(number): b"" for number in range(20_001)} | {"inner.docx": zipped(MARK)}
    assert Package(zipped(many, zipfile.ZIP_STORED)).main_part() is None
    assert "20,000 zip entries" in refusal(Package, zipped(many | MARK, zipfile.ZIP_STORED))
    content = {"content.xml": b"<a/>"}
    assert "content.xml" not in Package(zipped(content, zipfile.ZIP_BZIP2))
    assert "content.xml" not in Package(with_field(zipped(content), 8, "<H", 1))
    packed = Package(zipped(MARK | content, zipfile.ZIP_BZIP2))
    assert refusal(packed.read, "content.xml").startswith("unsupported")
    locked = Package(with_field(zipped(MARK | content), 8, "<H", 1))
    assert refusal(locked.read, "content.xml").startswith("encrypted")


def test_zlib_running_out_of_memory_is_no_damage(monkeypatch):
    def fail(*_):
        raise zlib.error("Error -4 while decompressing data")

    package = Package(zipped({"a": b"text"}))
    monkeypatch.setattr(zipfile.ZipExtFile, "_read1", fail)
    with pytest.raises(MemoryError):
        package.read("a")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_package_saved_as_one_xml_file_is_read(read, encoding):
    picture = base64.encodebytes(bytes(8 << 20 if encoding == "utf-8" else 9)).decode()
    flat = f"""<?xml version="1.0" encoding="{encoding}"?><?mso-application progid="Word.Document"?>
    <pkg:package xmlns:pkg="http://schemas.microsoft.com/office/2006/xmlPackage">
    <pkg:part pkg:name="/word/media/a.bmp"><pkg:binaryData>{picture}</pkg:binaryData></pkg:part>
    <pkg:part pkg:name="/word/document.xml"><pkg:xmlData>
    <w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
    <w:body><w:p><w:r><w:t>Grüße</w:t></w:r></w:p></w:body></w:document>
    </pkg:xmlData></pkg:part></pkg:package>"""
    result = read(flat.encode(encoding))
    assert (result.format, result.text) == ("docx", "Grüße")
