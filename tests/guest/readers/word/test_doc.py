import io
import struct

import olefile
import pytest

from generators import DOCUMENTS
from generators.writers import binary
from support.commands import FILES
from support.doc_builder import IN_CELL, NUMBERED, row, word95, word97

FEATURES = FILES / "word-features.doc"


def outcome(result):
    return result.text, [warning.code for warning in result.warnings]


def test_features(read):
    result = read(FEATURES)
    assert (result.format, result.page_count, list(result.warnings)) == ("doc", 1, [])
    assert result.text.splitlines() == [
        "HEADER",
        "LATERHEAD",
        "Part I Opening",
        "Rechnung, Übung, Привет, 東京, 𐌲𐌿",
        "Anchor",
        "TEXTBOX",
        "4. kept INSERTED",
        "4.a) same",
        "4.b) see the link",
        "5. same",
        "same",
        "A1 more\t\tC1",
        "A2\tinner1 inner2\tC2",
        "Agreed ☒refused ☐",
        "Fruit: pear",
        "漢字 (かんじ)",
        "5 μm, well\u2011known, hyphen",
        "next\tline",
        "Second section",
        "Part II Closing",
        "FOOTNOTE",
        "COMMENT",
        "ENDNOTE",
        "MARGINBOX",
        "FOOTER",
    ]


def test_a_table_in_a_header_keeps_its_rows_and_numbers(read):
    numbered = [("one\r", IN_CELL + NUMBERED), ("two\x07", IN_CELL + NUMBERED)]
    header = [*row("A1", "", "C1"), ("A2\r", IN_CELL), *row("more", "B2"), *numbered, *row("B3")]
    assert outcome(read(word97(["body"], [header]))) == (
        "A1\t\tC1\nA2 more\tB2\n1. one 2. two\tB3\nbody",
        [],
    )


def test_a_header_that_the_library_passes_over_comes_last(read):
    assert outcome(read(word97(["body"], [["FIRST"], ["SECOND"]]))) == ("FIRST\nbody\nSECOND", [])


def test_fields_give_results_and_no_codes(read):
    body = ["page \x13 PAGE \x147\x15", "\x13 MACROBUTTON NoMacro Click here\x15, 5 ¤"]
    assert outcome(read(word97(body))) == ("page 7\nClick here, 5 ¤", [])


def test_a_field_with_no_end_costs_no_text(read):
    body = ["one \x13 PAGE \x14two", "three \x13four", "five"]
    assert outcome(read(word97(body))) == ("one two\nthree four\nfive", [])


def test_a_fast_saved_file_gives_its_pieces_in_order(read):
    document = binary.doc("one OLD three\rtwo ", [(0, 4), (14, 4), (8, 6)])
    assert outcome(read(document)) == ("one two three", [])


def test_word_95_table_rows(read):
    def cells(*texts):
        return [*((text + b"\x07", b"\x18\x01") for text in texts), (b"\x07", b"\x18\x01\x19\x01")]

    document = word95([*cells(b"A1", b"", b"C1"), *cells(b"A2", b"B2"), (b"end\r", b"")])
    assert outcome(read(document)) == ("A1\t\tC1\nA2\tB2\nend", [])


@pytest.mark.parametrize(
    ("text", "codec", "settings"),
    [
        ("Übung", "cp1252", {}),
        ("Привет", "cp1251", {"language": 0x419}),
        ("日本語です。あ、亜唖", "cp932", {"language": 0x411}),
        ("中文和字", "cp950", {"language": 0x404}),
        ("Übung, Å, ça, è", "mac_roman", {"character_set": 256}),
    ],
    ids=["western", "russian", "japanese", "chinese", "macintosh"],
)
def test_word_95_encodings(read, text, codec, settings):
    assert outcome(read(word95([(text.encode(codec) + b"\r", b"")], **settings))) == (text, [])


@pytest.mark.parametrize("reader", [None, "anydoc"])
@pytest.mark.parametrize(
    ("name", "reason"), [("doc-repeated-piece.doc", "unsafe"), ("doc-piece-length.doc", "corrupt")]
)
def test_a_piece_table_larger_than_its_stream_is_refused(read, name, reason, reader):
    result = read(DOCUMENTS[name](), reader=reader)
    assert (result.status, result.reason) == ("unreadable", reason)


def changed(stream, change):
    copy = io.BytesIO(FEATURES.read_bytes())
    ole = olefile.OleFileIO(copy)
    data = bytearray(ole.openstream(stream).read())
    change(data, ole.openstream("WordDocument").read())
    ole.write_stream(stream, bytes(data))
    return copy.getvalue()


def test_broken_lists_cost_only_their_numbers(read):
    def too_many(table, header):
        struct.pack_into("<H", table, struct.unpack_from("<I", header, 154 + 8 * 73)[0], 9999)

    text, warnings = outcome(read(changed("1Table", too_many)))
    assert "kept INSERTED" in text.splitlines()
    assert set(warnings) == {"damaged"}


def test_a_wrong_count_of_styles_is_no_loss(read):
    def too_many(table, header):
        struct.pack_into("<H", table, struct.unpack_from("<I", header, 154 + 8)[0] + 2, 500)

    assert outcome(read(changed("1Table", too_many))) == (read(FEATURES).text, [])


def test_embedded_files_and_lone_pictures_are_reported(read):
    embedded = word97(["body"], streams={"ObjectPool": b"data"})
    assert outcome(read(embedded)) == ("body", ["embedded_files"])
    assert outcome(read(word97(["\x01"], streams={"Data": b"data"}))) == ("", ["no_text_layer"])


@pytest.mark.parametrize("suffix", [".doc", ".rtf"])
def test_next_reader_gives_the_body_and_notes_and_says_so(read, suffix):
    result = read(FEATURES.with_suffix(suffix), reader="anydoc")
    assert [page.reader for page in result.pages] == ["anydoc"]
    assert [warning.code for warning in result.warnings] == ["damaged"]
    for word in ("Opening", "Привет", "INSERTED", "inner2", "FOOTNOTE", "ENDNOTE"):
        assert result.text.count(word) == 1
