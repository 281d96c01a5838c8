import pytest

from support.commands import FILES
from support.docx_builder import png
from support.rtf_builder import (
    FONTS,
    INFO,
    LISTS,
    embedded,
    field,
    ole_object,
    packaged,
    picture,
    rtf,
)

FEATURES = FILES / "word-features.rtf"


def outcome(result):
    return result.text, [warning.code for warning in result.warnings]


@pytest.fixture
def text(read):
    def build_and_read(content):
        result = read(rtf(content))
        assert (result.status, result.format, result.page_count) == ("ok", "rtf", 1)
        assert [attempt.reader for attempt in result.attempts] == ["rtf_text"]
        assert not result.warnings
        return result.text

    return build_and_read


def test_features(read):
    found, warnings = outcome(read(FEATURES))
    assert not warnings
    for word in ("HEADER", "LATERHEAD", "MARGINBOX", "TEXTBOX", "FOOTER"):
        assert found.split().count(word) == 1
    assert found.endswith("FOOTER\n\n[1] FOOTNOTE\n\n[i] ENDNOTE\n\nCOMMENT")
    assert "Part I Opening\nRechnung, Übung, Привет, 東京, 𐌲𐌿[1][i]\n" in found
    assert "4. kept INSERTED\n4.a) same\n4.b) see the link\n5. same\nsame\n" in found
    assert "A1 more\t\tC1\nA2\tinner1 inner2\tC2\n" in found
    assert "Fruit: pear\n漢字 (かんじ)\n5 μm, well\u2011known, hyphen\nnext\tline\n" in found
    assert "DELETED" not in found


ENCODED = {
    "document": (r"\ansicpg1251\f6 \'c4\'e0", "Да"),
    "font": (r"\'e9{\f1 \'c4\'e0}\'e9", "éДаé"),
    "font's code page": (r"\f5 \'e1", "α"),
    "font's name": (r"\f4 \'e8", "č"),
    "run": (r"\f0\cchs186 \'f0\f0 \'f0", "šð"),
    "double bytes": (r"\f2 \'93\'8c\'8b\'9e\'83A", "東京ア"),
    "symbols": (r"\f3 ab", "αβ"),
    "macintosh": (r"\mac\f6 \'86", "Ü"),
    "unicode": (r"\u1044?{\uc2\u26481\'93\'8c}{\uc0\u1072}\u-10240?\u-8398?", "Д東а𐌲"),
    "both": (r"{\upr{?}{\*\ud{\u1044?}}}", "Д"),
    "escapes": (r"\{a\\b\}\emdash c\-d", r"{a\b}—cd"),
}


@pytest.mark.parametrize(("content", "expected"), ENCODED.values(), ids=ENCODED)
def test_encodings(text, content, expected):
    assert text(FONTS + content) == expected


def test_what_is_no_text_stays_out(text):
    content = (
        r"{\info{\title TITLE}}{\stylesheet{\s1 STYLE;}}{\*\unheardof UNKNOWN}one "
        r"{\pict\bin4 }}{\ 00ff}{\xe INDEX}{\deleted GONE\par}{\mvf MOVED}{\unheardof two}"
    )
    assert text(content) == "one two"


def test_a_text_box_comes_once_after_its_paragraph(text):
    shape = (
        r"{\shp{\*\shpinst{\sp{\sn wzName}{\sv NAME}}{\shptxt BOX\par}}"
        r"{\shprslt{\*\do{\dptxbxtext BOX\par}}}}"
    )
    assert text(rf"one {shape}line\par two") == "one line\nBOX\ntwo"


def test_fields_form_values_and_equations(text):
    content = (
        r"{\field{\*\fldinst PAGE}{\fldrslt 7}} "
        r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}} "
        r"{\mmath{\*\moMath{\mf{\mnum{\mr a}}{\mden{\mr b}}}}{\mmathPict{\pict 00}}}"
    )
    assert text(content) == "7 ☒ a/b"


def test_list_numbers_that_are_not_stored_are_counted(text):
    content = (
        r"\pard\ls1 one\par\ilvl1 two\par\ilvl2 bullet\par\pard plain\par"
        r"{\listtext V)\tab}\pard\ls1 stored\par\pard\intbl\ls1 cell\cell\row\pard\ls2 anew\par"
    )
    assert text(LISTS + content) == (
        "IV. one\n§IV-a two\nbullet\nplain\nV) stored\nVI. cell\nX. anew"
    )


@pytest.mark.parametrize(
    "document",
    [
        b"\xef\xbb\xbf\r\n" + rtf(r"one\par two"),
        rtf(r"one\par two") + b"\0\0trailing",
        rtf(r"one\par}two\par"),
        rtf("o\r\nne\\\ntwo"),
    ],
    ids=["preamble", "trailing bytes", "early brace", "line ends"],
)
def test_irregular_files(read, document):
    assert outcome(read(document)) == ("one\ntwo", [])


def test_groups_keep_their_meaning_after_an_early_brace(read):
    assert outcome(read(rtf(r"\info one\par}{\pict 00}{\footer end}two\par"))) == (
        "one\ntwo\nend",
        [],
    )


def test_a_cut_off_file_keeps_its_text_and_says_so(read):
    assert outcome(read(rb"{\rtf1 one\par{\b two")) == ("one\ntwo", ["damaged"])


def test_a_lone_picture_is_reported(read):
    assert outcome(read(rtf(r"{\pict 00ff}"))) == ("", ["no_text_layer"])


def test_a_page_sized_picture_is_a_scan(read):
    document = rtf("text" + picture(png(2), 2, 1) + picture(png(1), 6, 9))
    assert outcome(read(document, ocr="never")) == ("text", ["no_text_layer"])
    assert [(c.format, c.size) for c in read(document).children] == [("png", len(png(1)))]


OBJECT = ole_object(packaged("note.txt", b"words inside"))


@pytest.mark.parametrize(
    "data",
    [
        OBJECT.hex(),
        "\r\n".join(OBJECT.hex()),
        rf"{{\*\x 12}}\bin{len(OBJECT)} " + OBJECT.decode("latin-1"),
    ],
    ids=["hexadecimal", "split", "raw"],
)
def test_embedded_files_are_children(read, data):
    result = read(rtf(embedded(data)))
    assert result.text.split("\n") == ["shown", "", "note.txt", "words inside"]
    assert not result.warnings


def test_embedded_files_that_are_not_read_are_reported(read):
    assert outcome(read(rtf(embedded(OBJECT.hex())), depth=0)) == ("shown", ["embedded_files"])
    assert outcome(read(rtf(embedded("0105")))) == ("shown", ["embedded_files"])


def test_active_content(read):
    content = (
        r"{\*\template https://example.com/a.dot}{\*\template C:\\Normal.dot}"
        + field(r"DD{\b EAUTO} calc x")
        + field('HYPERLINK "https://example.com/"', "link")
        + embedded(ole_object(b"", b"https://example.com/b.xls\0", kind=1).hex())
        + embedded(ole_object(packaged("run.bat", b"echo")).hex())
    )
    assert [(found.kind, found.detail) for found in read(rtf(content)).active] == [
        ("external_reference", "https://example.com/a.dot"),
        ("dde", "DDEAUTO calc x"),
        ("external_reference", "https://example.com/b.xls"),
        ("executable", "run.bat"),
    ]


def test_metadata(read):
    result = read(rtf(INFO + "text"))
    assert result.text == "text"
    assert result.metadata == {
        "title": "Дa",
        "author": "Café",
        "subject": "Rent",
        "keywords": "flat, roof",
        "created": "2024-03-01T09:30:00",
        "application": "Riched20 10.0",
    }


def test_looks_end_with_their_group_or_word(text):
    content = r"10\super 6\nosupersub 1 x{\dn6 2} \strike 9\strike0 8 {\striked1 7}\sub 1\plain 2"
    assert text(content) == "10⁶1 x₂ [-9-]8 [-7-]₁2"


def test_note_numbers_follow_the_settings(text):
    def note(kind):
        return r"{\super\chftn}{\footnote" + kind + r"{\super\chftn} note}"

    content = r"\ftnstart7\aftnnalc a" + note("") + note(r"\ftnalt") + r"{\deleted" + note("") + "}"
    assert text(content) == "a[7][a]\n\n[7] note\n\n[a] note"


def test_merged_cells(read):
    row = r"\trowd\trhdr\clmgf\cellx1\clmrg\cellx2\cellx3\intbl a\cell\cell b\cell\row"
    row += r"\trowd\cellx1\cellx2\cellx3\intbl c\cell d\cell e\cell\row"
    assert '<th colspan="2">a</th><th>b</th>' in read(rtf(row), to="html").text


@pytest.mark.parametrize("opening", [r"{\shptxt a", r"{\mmath{\mf"], ids=["boxes", "equations"])
def test_endless_nesting_is_refused(read, opening):
    assert read(rtf(opening * 1000 + "}" * 2000)).reason == "unsafe"


def test_raw_double_byte_characters_that_end_in_syntax(read):
    def raw(text):
        return text.encode("cp932").decode("latin-1")

    # Their second bytes are "{", "}" and a backslash, which the fourth has escaped.
    content = FONTS + r"{\f2 " + raw("本図表 表") + "\\" + raw("あ") + "}{\\f0 caf\xe9}"
    assert outcome(read(rtf(content))) == ("本図表 表あcafé", [])


def test_text_that_an_unclosed_style_sheet_swallows_is_reported(read):
    styles = r"{\stylesheet{\pard Normal;}"
    assert outcome(read(rtf(styles + r"}kept\par"))) == ("kept", [])
    assert outcome(read(rtf(styles + r"lost\par}kept\par"))) == ("kept", ["damaged"])
