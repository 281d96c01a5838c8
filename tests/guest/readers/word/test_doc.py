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
        "MARGINBOX",
        "LATERHEAD",
        "Part I Opening",
        "Rechnung, Übung, Привет, 東京, 𐌲𐌿[1][i]",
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
        "FOOTER",
        *("", "[1] FOOTNOTE", "", "[i] ENDNOTE", "", "COMMENT"),
    ]


def test_a_table_in_a_header_keeps_its_rows_and_numbers(read):
    numbered = [("one\r", IN_CELL + NUMBERED), ("two\x07", IN_CELL + NUMBERED)]
    header = [*row("A1", "", "C1"), ("A2\r", IN_CELL), *row("more", "B2"), *numbered, *row("B3")]
    assert outcome(read(word97(["body"], [header]))) == (
        "A1\t\tC1\nA2 more\tB2\n1. one 2. two\tB3\nbody",
        [],
    )


def test_the_headers_of_all_sections_come_first(read):
    assert outcome(read(word97(["body"], [["FIRST"], ["SECOND"]]))) == ("FIRST\nSECOND\nbody", [])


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


FIRST_FONT, SECOND_FONT, CZECH = b"\x5d\0\0", b"\x5d\x01\0", b"\x61\x05\x04"


@pytest.mark.parametrize(
    ("characters", "settings"),
    [
        (b"", {"fonts": [("Times New Roman", 238)]}),
        (SECOND_FONT, {"fonts": [("Arial", 0), ("Arial", 238)]}),
        (SECOND_FONT, {"fonts": [("Arial", 0), ("Arial CE", 0)]}),
        (CZECH, {"fonts": [("Arial", 0)]}),
        (b"", {"language": 0x405}),
    ],
    ids=["default font", "font", "font's name", "run's language", "file's language"],
)
def test_word_95_in_central_europe(read, characters, settings):
    document = word95([("před Łodzią\r".encode("cp1250"), b"", characters)], **settings)
    assert outcome(read(document)) == ("před Łodzią", [])


def test_each_font_of_word_95_has_its_own_code_page(read):
    paragraphs = [(b"\xe8\r", b"", font) for font in (FIRST_FONT, SECOND_FONT, b"\x5d\x02\0")]
    document = word95(paragraphs, fonts=[("Arial", 0), ("Arial", 238), ("Arial", 204)])
    assert outcome(read(document)) == ("è\nč\nи", [])


def test_word_95_looks(read):
    raised, struck, hidden, deleted = b"\x68\x01", b"\x57\x81", b"\x5c\x01", b"\x41\x01"
    runs = [(b"10", b""), (b"6", raised), (b"9", struck), (b"x", deleted), (b"y\r", hidden)]
    document = word95([(text, b"", b"\x63\x18\0" + look) for text, look in runs])
    assert outcome(read(document)) == ("10⁶[-9-]y", ["hidden_text"])


def test_field_codes_that_reach_out_are_active(read):
    body = ['\x13 IF 1 = 1 "a\rb" \x14a\x15 \x13 DDE calc \x13 QUOTE \x14x\x15\x15b']
    result = read(word97(body, [['\x13INCLUDETEXT "//host/a"\x14kept\x15']]))
    assert result.text == "kept\na b"
    assert [(found.kind, found.detail) for found in result.active] == [
        ("external_reference", 'INCLUDETEXT "//host/a"'),
        ("dde", "DDE calc x"),
    ]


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


def test_a_lone_picture_is_reported(read):
    assert outcome(read(word97(["\x01"], streams={"Data": b"data"}))) == ("", ["no_text_layer"])


@pytest.mark.parametrize("suffix", [".doc", ".rtf"])
def test_next_reader_gives_the_body_and_notes_and_says_so(read, suffix):
    result = read(FEATURES.with_suffix(suffix), reader="anydoc")
    assert [page.reader for page in result.pages] == ["anydoc"]
    assert [warning.code for warning in result.warnings] == ["damaged"]
    for word in ("Opening", "Привет", "INSERTED", "inner2", "FOOTNOTE", "ENDNOTE"):
        assert result.text.count(word) == 1
