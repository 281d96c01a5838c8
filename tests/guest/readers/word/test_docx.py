"""What is read from a well-formed docx."""

import pytest

from support import docx_builder
from support.docx_builder import (
    alternatives,
    box,
    cell,
    docx,
    drawing,
    field,
    files,
    old_box,
    p,
    row,
    run,
    table,
    tag,
    zipped,
)
from support.workbooks import links

MARGINS_AND_NOTES = [
    ("header", "header1.xml", tag("hdr", p("HEADER"))),
    ("header", "header2.xml", tag("hdr", p("HEADER"))),
    ("footer", "footer1.xml", tag("ftr", p("FOOTER"))),
    ("footnotes", "footnotes.xml", tag("footnotes", tag("footnote", p("FOOTNOTE"), id=2))),
    ("endnotes", "endnotes.xml", tag("endnotes", tag("endnote", p("ENDNOTE"), id=2))),
    ("comments", "comments.xml", tag("comments", tag("comment", p("COMMENT"), id=0))),
]
SECTION = tag(
    "sectPr",
    '<w:headerReference w:type="default" r:id="header1.xml"/>',
    '<w:headerReference w:type="first" r:id="header2.xml"/>',
    '<w:footerReference w:type="default" r:id="footer1.xml"/>',
)
REFERENCES = tag(
    "r",
    tag("footnoteReference", id=2),
    tag("endnoteReference", id=2),
    tag("commentReference", id=0),
)


@pytest.fixture
def text(read):
    def build_and_read(*content, **options):
        result = read(docx(*content, **options))
        assert (result.status, result.format, result.page_count) == ("ok", "docx", 1)
        assert [attempt.reader for attempt in result.attempts] == ["docx_xml"]
        assert not result.warnings
        return result.text

    return build_and_read


def control(content):
    return tag("sdt", tag("sdtPr", tag("alias", val="ALIAS")), tag("sdtContent", content))


def test_runs_breaks_and_wrappers(text):
    stops = tag("pPr", tag("tabs", tag("tab", pos=100)))
    signs = tag("r", tag("tab"), tag("t", "x"), tag("noBreakHyphen"), tag("t", "y"), tag("br"))
    body = p(stops, "Ü", tag("hyperlink", run("bu")), tag("smartTag", run("ng")), signs, "東京")
    assert text(body + p() + p("end")) == "Übung\tx\u2011y\n東京\n\nend"


def test_tables_stay_in_place_and_keep_their_columns(text):
    nested = cell(p("one") + table(row("x", "y"), row("z")) + p())
    rows = (
        row(cell("Title", tag("gridSpan", val=2)), "C1"),
        row("A2", nested, "C2"),
        row(cell("", tag("vMerge")), "", "C3"),
        row(tag("trPr", tag("gridBefore", val=1)), "B4"),
    )
    assert text(p("before") + table(*rows) + p("after")) == (
        "before\nTitle\t\tC1\nA2\tone\tC2\nx\ty\nz\n\t\tC3\n\tB4\nafter"
    )


def test_each_text_box_comes_once_after_its_paragraph(text):
    both = alternatives(box(p("BOTH") + table(row("a", "b"))), old_box(p("BOTH")))
    body = (
        p("one ", tag("r", box(p("DRAWN"))), "line")
        + p("two", tag("r", both))
        + p("three", tag("r", alternatives(drawing(""), old_box(p("FALLBACK")))))
        + p("four", tag("r", tag("pict", '<v:shape><v:textpath string="ART"/></v:shape>')))
    )
    assert text(body) == "one line\nDRAWN\ntwo\nBOTH\na\tb\nthree\nFALLBACK\nfour\nART"


def test_alternative_paragraphs_come_once(text):
    assert text(alternatives(p("ONCE"), p("ONCE")) + p("end")) == "ONCE\nend"


def test_margins_notes_and_comments_come_once(text):
    found = text(p("BODY", REFERENCES) + SECTION, *MARGINS_AND_NOTES)
    assert found == "HEADER\nBODY[1][i]\nFOOTER\n\n[1] FOOTNOTE\n\n[i] ENDNOTE\n\nCOMMENT"


def test_tracked_changes_are_accepted(text):
    deleted = tag("del", tag("r", tag("delText", "DELETED")))
    joined = tag("pPr", tag("rPr", tag("del")))
    body = (
        p("kept ", deleted, tag("ins", run("INSERTED")), tag("moveFrom", run("MOVED")))
        + p(joined, "two ")
        + p("halves ", tag("moveTo", run("MOVED")))
        + table(row(tag("trPr", tag("del")), "ROW"), row("a", cell("CELL", tag("cellDel")), "b"))
        + p(tag("del", tag("r", box(p("BOX")))), "end")
    )
    assert text(body) == "kept INSERTED\ntwo halves MOVED\na\tb\nend"


def test_content_controls_keep_text_and_columns(text):
    body = (
        p("a ", control(run("RUN")))
        + control(p("BLOCK"))
        + table(row("A1", control(cell("CELL")), "C1"), control(row("A2", "ROW")))
    )
    assert text(body) == "a RUN\nBLOCK\nA1\tCELL\tC1\nA2\tROW"


def test_fields_give_results_and_no_codes(text):
    nested = tag("r", tag("instrText", "IF ")) + field("MERGEFIELD x", "HIDDEN")
    body = (
        p("page ", field("PAGE", "7"), field('XE "index entry"'))
        + p(tag("fldSimple", run("Ada"), instr="AUTHOR"))
        + p(field(nested, "chosen"))
        + p(field("MACROBUTTON NoMacro Click here"), field(r'SYMBOL 109 \f "Symbol"'))
    )
    assert text(body) == "page 7\nAda\nchosen\nClick hereμ"


def test_form_fields_give_their_values(text):
    def form(kind, *settings):
        return field("FORM", definition=tag("ffData", tag(kind, *settings)))

    entries = tag("listEntry", val="apple") + tag("listEntry", val="pear")
    boxes = form("checkBox", tag("default", val=0), tag("checked")), form("checkBox")
    assert text(p(*boxes, form("ddList", tag("result", val=1), entries))) == "☒☐pear"


def test_symbols_ruby_and_equations(text):
    def math(name, *content):
        return f"<m:{name}>{''.join(content)}</m:{name}>"

    def term(name, letters):
        return math(name, math("r", math("t", letters)))

    power = math("sSup", term("e", "x"), term("sup", "2"))
    body = (
        p(
            tag(
                "r",
                tag("sym", font="Wingdings", char="F0FC"),
                tag("sym", font="Wingdings 2", char="52"),
            )
        )
        + p(tag("r", tag("rPr", tag("rFonts", ascii="Symbol")), tag("t", "ab")))
        + p(tag("r", tag("ruby", tag("rt", run("かんじ")), tag("rubyBase", run("漢字")))))
        + p(math("oMath", math("f", term("num", "a+b"), math("den", power))))
    )
    assert text(body) == "✓☑\nαβ\n漢字 (かんじ)\n(a+b)/(x^2)"


def test_chart_and_smartart(text):
    def cache(kind, value):
        return f'<c:{kind}Cache><c:pt idx="0"><c:v>{value}</c:v></c:pt></c:{kind}Cache>'

    words = "<a:p><a:r><a:t>{}</a:t></a:r></a:p>".format
    chart = (
        f"<c:chartSpace><c:title><c:tx>{words('Sales')}</c:tx></c:title><c:ser>"
        f"<c:tx>{cache('str', 'North')}</c:tx><c:cat>{cache('str', 'May')}</c:cat>"
        f"<c:val>{cache('num', 7)}</c:val></c:ser></c:chartSpace>"
    )
    step = f'<dgm:pt modelId="1"><dgm:t>{words("Plan")}</dgm:t></dgm:pt>'
    found = text(
        p("see", tag("r", drawing('<c:chart r:id="chart.xml"/>')))
        + p("and", tag("r", drawing('<dgm:relIds r:dm="data.xml"/>'))),
        ("chart", "chart.xml", chart),
        (
            "diagramData",
            "data.xml",
            f"<dgm:dataModel><dgm:ptLst>{step}</dgm:ptLst></dgm:dataModel>",
        ),
    )
    assert found == "see\nSales\n\tMay\nNorth\t7\nand\nPlan"


def test_building_blocks_without_placeholder_prompts(text):
    def block(gallery, words):
        settings = tag("docPartPr", tag("category", tag("gallery", val=gallery)))
        return tag("docPart", settings, tag("docPartBody", p(words)))

    blocks = tag("docParts", block("placeholder", "PROMPT"), block("autoTxt", "STORED"))
    part = ("glossaryDocument", "glossary.xml", tag("glossaryDocument", blocks))
    assert text(p("body"), part) == "body\nSTORED"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.html", b"<html><head><title>no</title></head><body><p>one</p>two</body></html>"),
        ("in.mht", b"MIME-Version: 1.0\nContent-Type: text/html\n\n<p>one</p><p>two</p>"),
        ("in.rtf", rb"{\rtf1 one\par two}"),
        ("in.txt", b"one\r\ntwo"),
        ("in.docx", docx(p("one") + p("two"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inserted_documents_are_read_in_place(text, name, content):
    body = p("before") + f'<w:altChunk r:id="{name}"/>' + p("after")
    assert text(body, ("aFChunk", name, content)).split() == ["before", "one", "two", "after"]


@pytest.mark.parametrize(
    "options",
    [
        {"content_type": "application/vnd.ms-word.document.macroEnabled.main+xml"},
        {"content_type": "application/vnd.ms-word.template.macroEnabledTemplate.main+xml"},
        {"content_type": docx_builder.DOCUMENT.replace("document.main", "template.main")},
        {"spaces": docx_builder.STRICT},
    ],
    ids=["docm", "dotm", "dotx", "strict"],
)
def test_variants(text, options):
    body = table(row(cell("wide", tag("gridSpan", val=2)), "C1")) + SECTION
    found = text(body, *MARGINS_AND_NOTES[:4], **options)
    assert found == "HEADER\nwide\t\tC1\nFOOTER\n\nFOOTNOTE"


@pytest.mark.parametrize("name", ["report.pdf", "report.doc", "report"])
def test_the_name_makes_no_difference(read, tmp_path, name):
    (tmp_path / name).write_bytes(docx(p("MARKER")))
    result = read(tmp_path / name)
    assert (result.format, result.text) == ("docx", "MARKER")


def test_next_reader(read):
    body = p("BODY", REFERENCES) + table(row("A1", "", "C1")) + SECTION
    result = read(docx(body, *MARGINS_AND_NOTES), reader="office_oxide")
    assert [page.reader for page in result.pages] == ["office_oxide"]
    assert "A1\t\tC1" in result.text.splitlines()
    for word in ("HEADER", "BODY", "FOOTER", "FOOTNOTE", "ENDNOTE", "COMMENT"):
        assert result.text.count(word) == 1


def test_bound_controls_show_their_data(read):
    def bound(content, path, kind="text"):
        link = tag("dataBinding", prefixMappings="xmlns:n='urn:n'", xpath=path, storeItemID="{a1}")
        return tag("sdt", tag("sdtPr", link, tag(kind)), tag("sdtContent", content))

    body = (
        p("To ", bound(run("stale"), "/n:order[1]/n:name[2]"), ",")
        + bound(p("stale") + p("lines"), "/n:order/@id")
        + table(row("a", bound(cell("stale"), "/n:order/n:name[1]")))
        + p(bound(run("no such node"), "/n:order/n:none"))
        + p(bound(run("no such prefix"), "/x:order"))
        + p(bound(run("no plain path"), "//*"))
        + p(bound(run("1 May"), "/n:order/@id", kind="date"))
    )
    data = b'<order xmlns="urn:n" id="A-7"><name>Ann</name><name>Bo</name></order>'
    parts = files(body, [("customXml", "item.xml", data)]) | {
        "word/_rels/item.xml.rels": links(("customXmlProps", "props.xml")),
        "word/props.xml": '<d:datastoreItem xmlns:d="urn:d" d:itemID="{A1}"/>',
    }
    result = read(zipped(parts))
    assert result.text.split("\n") == [
        *("To Bo,", "A-7", "a\tAnn"),
        *("no such node", "no such prefix", "no plain path", "1 May"),
    ]
    assert not result.warnings
