"""Irregular docx files that Word opens, damaged ones, and the warnings."""

import pytest

from generators.writers import archive, ooxml
from support.docx_builder import docx, drawing, field, files, p, row, run, table, tag, zipped

MAIN = "word/document.xml"
HEADER = ("header", "header1.xml", tag("hdr", p("HEADER")))
SECTION = tag("sectPr", '<w:headerReference w:type="default" r:id="header1.xml"/>')


def outcome(result):
    return result.text, [warning.code for warning in result.warnings]


def without(name):
    return lambda found: {key: data for key, data in found.items() if key != name}


IRREGULAR = {
    "no content types": without("[Content_Types].xml"),
    "no package relationships": without("_rels/.rels"),
    "backslashes": lambda found: {key.replace("/", "\\"): data for key, data in found.items()},
    "capitals": lambda found: {key.upper(): data for key, data in found.items()},
    "utf-16": lambda found: found | {MAIN: found[MAIN].decode().encode("utf-16")},
    "another prefix": lambda found: (
        found | {MAIN: found[MAIN].replace(b"w:", b"x:").replace(b"xmlns:w=", b"xmlns:x=")}
    ),
}


@pytest.mark.parametrize("change", IRREGULAR.values(), ids=IRREGULAR)
def test_irregular_packages(read, change):
    package = zipped(change(files(p("Übung") + SECTION, [HEADER])))
    assert outcome(read(package)) == ("HEADER\nÜbung", [])


def test_main_part_elsewhere_and_settings_missing(read):
    missing = ("numbering", "numbering.xml", None), ("styles", "styles.xml", None)
    package = docx(p("body") + SECTION, HEADER, *missing, main="text/main2.xml")
    assert outcome(read(package)) == ("HEADER\nbody", [])


def test_misplaced_paragraphs_and_stray_field_marks(read):
    def mark(kind):
        return tag("r", tag("fldChar", fldCharType=kind))

    body = p("outer", p("inner")) + p(mark("end"), "one", mark("begin"), " two") + p(run("three"))
    assert outcome(read(docx(body))) == ("outer\ninner\none two\nthree", [])


def test_a_result_that_is_marked_as_code_is_text(read):
    marked = field("DOCVARIABLE day", "Sunday").replace(run("Sunday"), tag("instrText", "Sunday"))
    assert outcome(read(docx(p(marked)))) == ("Sunday", [])


@pytest.mark.parametrize("content", [None, b"<w:hdr"], ids=["missing", "broken"])
@pytest.mark.parametrize("kind", ["header", "footnotes"])
def test_a_bad_part_costs_only_itself(read, kind, content):
    package = docx(p("body") + SECTION, (kind, "header1.xml", content))
    assert outcome(read(package)) == ("body", ["damaged"])


def test_a_missing_chart_costs_only_itself(read):
    body = p("one", tag("r", drawing('<c:chart r:id="chart.xml"/>'))) + p("two")
    assert outcome(read(docx(body, ("chart", "chart.xml", None)))) == ("one\ntwo", ["damaged"])


def test_a_body_that_is_cut_off_keeps_its_start(read):
    found = files(p("one") + p("two") + SECTION, [HEADER])
    found[MAIN] = found[MAIN].partition(b"two")[0]
    assert outcome(read(zipped(found))) == ("HEADER\none", ["damaged"])


def test_a_body_that_is_no_xml_is_corrupt(read):
    result = read(zipped(files("") | {MAIN: b"\x01\x02 noise"}))
    assert (result.status, result.reason) == ("unreadable", "corrupt")


def test_a_table_that_is_cut_off_keeps_its_first_rows(read):
    found = files(table(row("a", "b"), row("c", "d"), row("lost", "")))
    found[MAIN] = found[MAIN].partition(b"lost")[0]
    assert outcome(read(zipped(found))) == ("a\tb\nc\td", ["damaged"])


def test_an_inserted_docx_shares_the_budget(read):
    def holding(count):
        names = [f"in{number}.docx" for number in range(count)]
        inserted = docx(p("word") + " " * 600_000)
        body = "".join(f'<w:altChunk r:id="{name}"/>' for name in names)
        return docx(body, *(("aFChunk", name, inserted) for name in names))

    assert outcome(read(holding(1), max_unpacked=1 << 20)) == ("word", [])
    assert read(holding(2), max_unpacked=1 << 20).reason == "unsafe"


def test_controls_are_reported(read):
    package = docx(p("body"), ("control", "activeX/activeX1.xml", b"<ocx/>"))
    assert outcome(read(package)) == ("body", ["embedded_files"])


def test_pictures_without_text_are_reported(read):
    picture = ("image", "media/scan.png", b"data")
    assert outcome(read(docx(p(tag("r", drawing(""))), picture))) == ("", ["no_text_layer"])
    assert outcome(read(docx(p()))) == ("", [])


@pytest.mark.parametrize("declared", [0, 1000, 100_000, 10**8])
def test_a_wrong_size_in_the_zip_loses_nothing(read, declared):
    lines = [f"Line {n}" for n in range(9000)]
    parts = ooxml.docx(list(map(ooxml.paragraph, lines)))
    parts[MAIN] = archive.deflated(parts[MAIN])._replace(size=declared)
    assert outcome(read(archive.pack(parts))) == ("\n".join(lines), [])
