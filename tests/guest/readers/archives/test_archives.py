import bz2
import gzip
import io
import lzma
import random
import struct
import zipfile
import zlib

import py7zr
import pytest

import sandboxx
from generators import DOCUMENTS
from generators.archives import tar_entry
from generators.writers import archive
from support.commands import FILES

ARCHIVES = FILES / "archives"
WORDS = " ".join(f"word{number}" for number in random.Random(1).sample(range(10**6), 30_000))
TAR = tar_entry("a.rtf", rb"{\rtf1 First}") + tar_entry("b.txt", WORDS.encode()) + bytes(1024)


def contents(result):
    return {child.name: result.text[child.start : child.end] for child in result.children}


def reasons(result):
    return [child.reason for child in result.children]


def codes(result):
    return {warning.code for warning in result.warnings}


def rtf(text):
    return rb"{\rtf1 %b}" % text.encode()


LOCKED = ["aes.zip", "zipcrypto.zip", "locked.7z", "locked-names.7z"]


def test_a_filter_that_the_first_reader_lacks(read):
    result = read(ARCHIVES / "bcj2.7z")
    assert [attempt.reader for attempt in result.attempts] == ["py7zr", "libarchive"]
    assert "First file" in contents(result).values()


@pytest.mark.parametrize("name", ["plain.7z", "deflate64.zip", "lzma.zip", *LOCKED])
def test_what_real_tools_write(read, name):
    result = read(ARCHIVES / name, password="open")
    assert contents(result) == {
        "docs/Grüße.txt": "First file",
        "docs/b.txt": " ".join(["Second file."] * 40),
        "docs/empty": "",
    }
    assert result.warnings == ()


@pytest.mark.parametrize("name", LOCKED)
def test_without_the_right_password(read, name):
    for password, message in ((None, "it needs a password"), ("shut", "the password is wrong")):
        result = read(ARCHIVES / name, password=password)
        assert (result.reason, result.message[: len(message)]) == ("encrypted", message)


def test_a_locked_entry_costs_no_other(read, tmp_path):
    (path := tmp_path / "a.zip").write_bytes((ARCHIVES / "aes.zip").read_bytes())
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as file:
        file.writestr("open.rtf", rtf("Free"))
    result = read(path)
    assert contents(result)["open.rtf"] == "Free"
    assert reasons(result).count("encrypted") == 3


def test_the_password_is_offered_to_the_children(read):
    data = archive.pack(
        {
            "letter.pdf": [(FILES / "locked" / "letter.pdf").read_bytes()],
            "inner.zip": [(ARCHIVES / "aes.zip").read_bytes()],
        }
    )
    assert "First file" in read(data, password="open").text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Отчёт за март", "cp866"), ("会議の資料", "cp932"), ("Übersicht März", "cp850")],
)
def test_names_in_a_code_page(read, name, encoding):
    raw = name.encode(encoding)
    data = archive.pack({"#" * len(raw) + ".rtf": [rtf("a")]}).replace(b"#" * len(raw), raw)
    assert contents(read(data)) == {f"{name}.rtf": "a"}


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_tar_is_one_archive(read, compress):
    assert contents(read(compress(TAR))) == {"a.rtf": "First", "b.txt": WORDS}
    assert contents(read(compress(rtf("Alone")))) == {None: "Alone"}


def test_the_input_limit_is_for_each_file_of_a_tar():
    small = b"".join(tar_entry(f"{n}.rtf", rtf("a" * 3000)) for n in range(3))
    with sandboxx.Sandbox(max_input=4096) as sandbox:
        result = sandbox.extract(gzip.compress(tar_entry("big", bytes(9000)) + small))
    assert reasons(result) == ["too_large", None, None, None]


def streamed_zip():
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(pipe := Pipe(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("a.rtf", rtf("First"))
        file.writestr("b.txt", WORDS)
    return pipe.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        TAR,
        gzip.compress(TAR),
        archive.pack({"a.rtf": [rtf("First")], "b.txt": WORDS}),
        streamed_zip(),
    ],
    ids=["tar", "tar.gz", "zip", "streamed zip"],
)
def test_a_cut_off_archive_gives_what_it_can(read, data):
    result = read(data[: len(data) * 3 // 4])
    found = contents(result)
    assert (found["a.rtf"], codes(result)) == ("First", {"damaged"})
    assert len(found["b.txt"]) > len(WORDS) / 3
    assert WORDS.startswith(found["b.txt"])


def test_a_broken_tar_header_is_not_taken_for_the_end(read):
    result = read(TAR[:1024] + b"?" + TAR[1025:])
    assert (contents(result), codes(result)) == ({"a.rtf": "First"}, {"damaged"})


def test_a_wrong_checksum_costs_one_entry(read):
    data = archive.pack({"a": archive.stored(b"abc")._replace(crc=1), "b": [rtf("Good")]})
    assert reasons(read(data)) == ["corrupt", None]


def test_programs_are_reported_even_where_no_children_are_read(read):
    data = archive.pack(
        {"a.txt": "a", "invoice.pdf.js": "go()", "setup": [b"MZ\x90\0" + bytes(99)]}
    )
    assert [item.detail for item in read(data, depth=0).active] == ["invoice.pdf.js"]
    assert [item.kind for item in read(data).children[2].active] == ["executable"]


def test_what_macos_adds_is_left_out_but_hides_nothing(read):
    data = archive.pack(
        {"__MACOSX/._a": [b"\0\5\x16\7" + bytes(30)], "__MACOSX/._b": [rtf("Seen")]}
    )
    assert contents(read(data)) == {"__MACOSX/._b": "Seen"}


def rar(files, extra=b"", flags=0):
    """RAR 5, with its files stored."""

    def block(fields):
        header = bytes([len(fields)]) + fields
        return struct.pack("<I", zlib.crc32(header)) + header

    data = b"Rar!\x1a\7\1\0" + block(bytes([1, 0, flags]))
    for name, content in files.items():
        sizes = (3, len(extra), len(content)) if extra else (2, len(content))
        fields = bytes([2, *sizes, 4, len(content), 0x20]) + struct.pack("<I", zlib.crc32(content))
        data += block(fields + bytes([0, 0, len(name.encode())]) + name.encode() + extra) + content
    return data + block(b"\5\0\0")


def test_rar(read):
    files = {"Grüße.rtf": rtf("First"), "b.rtf": rtf("Second")}
    assert contents(read(rar(files))) == {"Grüße.rtf": "First", "b.rtf": "Second"}
    cut = read(rar(files)[:-12])
    assert (contents(cut)["Grüße.rtf"], reasons(cut)) == ("First", [None, "corrupt"])
    locked = read(rar(files, extra=b"\x24\1\0\0\x0f" + bytes(32)))
    assert {locked.reason, *reasons(locked)} - {None} == {"encrypted"}


def test_a_volume_of_a_split_rar_is_named_as_one(read):
    result = read(rar({"a.rtf": rtf("First"), "b.rtf": rtf("Second")}, flags=1)[:-12])
    assert contents(result)["a.rtf"] == "First"
    assert "is split" in result.children[1].message


def test_a_locked_file_that_was_added_to_an_open_7z_costs_no_other(read):
    packed = io.BytesIO()
    for mode, name, password in (("w", "open.rtf", None), ("a", "locked.rtf", "secret")):
        packed.seek(0)
        with py7zr.SevenZipFile(packed, mode, password=password) as writer:
            writer.writestr(rtf(name), name)
    assert reasons(read(packed.getvalue())) == [None, "encrypted"]
    assert reasons(read(packed.getvalue(), password="secret")) == [None, None]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gz-holds-itself.gz", ["unsafe"]),
        ("tar-links-and-devices.tar", [None, "unsupported", None, *["unsupported"] * 3, None]),
        ("eml-deadly-attachment.eml", [None, "oom", None]),
    ],
)
def test_the_children_of_hostile_files_have_their_reasons(read, name, expected):
    assert reasons(read(DOCUMENTS[name]())) == expected
