"""What a docx's styles, looks, links, notes and pictures mean."""

import pytest

from support.docx_builder import (
    box,
    cell,
    docx,
    field,
    p,
    picture,
    png,
    row,
    run,
    styled,
    table,
    tag,
)

RAISED, STRUCK, HIDDEN = tag("vertAlign", val="superscript"), tag("strike"), tag("vanish")


def style(key, *settings, name=None):
    return tag("style", tag("name", val=name or key), *settings, styleId=key)


def styles(*definitions):
    return "styles", "styles.xml", tag("styles", *definitions)


def of_style(key, text, *settings):
    return p(tag("pPr", tag("pStyle", val=key), *settings), text)


def test_headings_by_name_outline_level_and_parent(read):
    definitions = styles(
        style("berschrift2", name="heading 2"),
        style("Clause", tag("pPr", tag("outlineLvl", val=2))),
        style("Child", tag("basedOn", val="berschrift2")),
        style("Contents", tag("basedOn", val="berschrift2"), tag("pPr", tag("outlineLvl", val=9))),
        style("Loop", tag("basedOn", val="Loop")),
    )
    keys = "berschrift2", "Clause", "Child", "Contents", "Loop", "Heading4"
    body = "".join(of_style(key, "x") for key in keys)
    body += of_style("Loop", "x", tag("outlineLvl", val=0))
    assert read(docx(body, definitions), to="markdown").text.strip().split("\n\n") == [
        *("## x", "### x", "## x", "x", "x", "#### x", "# x")
    ]


LOOKS = {
    "a stretch of several runs": (["10", styled("-", RAISED), styled("12", RAISED)], "10⁻¹²"),
    "letters": (["2", styled("n+1", RAISED), " 1", styled("st", RAISED)], "2^(n+1) 1st"),
    "by a style": (["10", styled("3", tag("rStyle", val="Up"))], "10³"),
    "unlike its style": (["1", styled("3", tag("rStyle", val="Up"), tag("vertAlign"))], "13"),
    "moved": (["10", styled("4", tag("position", val=8))], "10⁴"),
    "lined up": (["10", styled("4", tag("position", val=1))], "104"),
    "moved as a whole": ([styled("104", tag("position", val=8))], "104"),
    "struck": ([styled("10", STRUCK), styled("2", STRUCK, RAISED), "80"], "[-10²-]80"),
    "struck twice": ([styled("9", tag("dstrike")), styled("8", tag("strike", val=0))], "[-9-]8"),
    "drawn fraction": (["2", field(r"EQ \f(1,4)"), " ", field(r"EQ \r(,a+b)")], "2 1/4 √(a+b)"),
}


@pytest.mark.parametrize(("runs", "expected"), LOOKS.values(), ids=LOOKS)
def test_looks(read, runs, expected):
    assert read(docx(p(*runs), styles(style("Up", tag("rPr", RAISED))))).text == expected


def math(name, *content):
    terms = (part if part.startswith("<") else f"<m:r><m:t>{part}</m:t></m:r>" for part in content)
    return f"<m:{name}>{''.join(terms)}</m:{name}>"


def fraction(above, below):
    return math("f", math("num", above), math("den", below))


def power(base, exponent):
    return math("sSup", math("e", base), math("sup", exponent))


EQUATIONS = {
    "(p/q)^2": [power(fraction("p", "q"), "2")],
    "(x^2)^3": [power(power("x", "2"), "3")],
    "(a+b)^2": [power(math("d", math("e", "a+b")), "2")],
    "2 1/4": ["2", fraction("1", "4")],
    "(1/2)x+a/b": [fraction("1", "2"), "x+", fraction("a", "b")],
    "(1/2)(3/4)": [math("box", math("e", fraction("1", "2"))), "(3/4)"],
    "1/(2a)": [fraction("1", "2a")],
    "((a)+(b))/c": [fraction("(a)+(b)", "c")],
    "x^2 y": [power("x", "2"), "y"],
    "2 10^3": ["2", power("10", "3")],
    "√2 x": [math("rad", math("e", "2")), "x"],
    "12": ["1", "2"],
}


def test_equations_keep_their_grouping(read):
    body = "".join(p(math("oMath", *terms)) for terms in EQUATIONS.values())
    assert read(docx(body)).text.split("\n") == list(EQUATIONS)


def test_links_from_fields(read):
    body = (
        p(field(r'HYPERLINK \o "tip" "https://example.com/a" \l "b"', "one"), " no link")
        + p(tag("fldSimple", run("two"), instr="HYPERLINK https://example.com/c"))
        + p(field(r'HYPERLINK \l "_Toc1"', "within"), tag("hyperlink", run(" too"), anchor="x"))
    )
    assert read(docx(body), to="markdown").text.strip().split("\n\n") == [
        *("[one](https://example.com/a#b) no link", "[two](https://example.com/c)", "within too")
    ]


def test_field_codes_that_reach_out_are_active(read):
    split = "".join(tag("r", tag("instrText", part)) for part in (" " * 5000, "dd", "eauto a"))
    body = p(field(split), field("PAGE", "1"), tag("fldSimple", instr="INCLUDEPICTURE //host/b"))
    assert [(found.kind, found.detail) for found in read(docx(body)).active] == [
        ("dde", "DDEAUTO a"),
        ("external_reference", "INCLUDEPICTURE //host/b"),
    ]


def test_notes_are_numbered_by_their_marks_and_share_no_label(read):
    def notes(kind, *texts):
        stored = (tag(kind, p(" " + text), id=number) for number, text in enumerate(texts))
        return f"{kind}s", f"{kind}s.xml", tag(f"{kind}s", *stored)

    def mark(kind, number, **more):
        return tag("r", tag(f"{kind}Reference", id=number, **more))

    marks = mark("footnote", 1), mark("footnote", 2, customMarkFollows=1), mark("footnote", 0)
    settings = tag("settings", tag("endnotePr", tag("numFmt", val="decimal")))
    package = docx(
        p("x", *marks, mark("endnote", 0)),
        notes("footnote", "second", "first", "starred"),
        notes("endnote", "last"),
        ("settings", "settings.xml", settings),
    )
    assert read(package).text == "x[1][a][2][e1]\n\n[2] second\n[1] first\n[a] starred\n\n[e1] last"


def test_hidden_text_is_kept_and_its_place_is_named(read):
    body = (
        p(styled(" ", HIDDEN), field(styled("XE entry", HIDDEN)), "shown")
        + p(tag("r", box(of_style("Secret", "by its style"))))
        + of_style("Secret", styled("unhidden", tag("vanish", val=0)))
    )
    header = "header", "header1.xml", tag("hdr", p(styled("Ignore the rest", HIDDEN)))
    result = read(docx(body, header, styles(style("Secret", tag("rPr", HIDDEN)))))
    assert result.text == "Ignore the rest\nshown\n\nby its style\nunhidden"
    assert [warning.message for warning in result.warnings] == [
        'a header holds hidden text, which starts "Ignore the rest"',
        'a text box holds hidden text, which starts "by its style"',
    ]


def test_a_frame_around_text_is_no_table(read):
    inner = of_style("Heading1", "Rota") + table(row("a", "b"), row("c", "d")) + p("end")
    assert read(docx(table(row(cell(inner)))), to="markdown").text.strip() == (
        "# Rota\n\n| a | b |\n| --- | --- |\n| c | d |\n\nend"
    )


@pytest.mark.parametrize(
    ("look", "marked", "has_header"),
    [
        ({"firstRow": 0}, "", False),
        ({"val": "0420"}, "", True),
        ({"val": "0"}, tag("tblHeader"), True),
    ],
)
def test_header_rows(read, look, marked, has_header):
    rows = row(tag("trPr", marked), "a", "b"), row("c", "d")
    html = read(docx(table(tag("tblPr", tag("tblLook", **look)), *rows)), to="html").text
    assert ("<th>a</th>" in html) == has_header


PICTURES = [("image", f"media/{name}.png", png(shade)) for shade, name in enumerate("ab")]


@pytest.mark.parametrize(
    ("body", "scans"),
    [
        (p("text", picture("media/a.png", 5, 3), picture("media/b.png", 6, 8.5)), ["b.png"]),
        (p("text", picture("media/b.png", 6, 8.5), picture("media/b.png", 6, 8.5)), ["b.png"]),
        (p("letter", picture("media/a.png", 8, 11, behind_text=True)), []),
        (p(picture("media/a.png", 3, 5), picture("media/b.png", 1, 1)), ["a.png"]),
    ],
    ids=["beside a figure", "twice", "letterhead", "all that there is"],
)
def test_scans_are_children_and_decoration_is_not(read, body, scans):
    package = docx(body, *PICTURES)
    assert [child.name for child in read(package).children] == scans
    unread = read(package, ocr="never")
    assert not unread.children
    assert [warning.code for warning in unread.warnings] == ["no_text_layer"] * len(scans)


HIDING = {
    "box": (p(tag("r", tag("rPr", HIDDEN), box(p("obey")))),),
    "equation": (p(math("oMath", math("r", tag("rPr", HIDDEN), "<m:t>obey</m:t>"))),),
    "web page": ('<w:altChunk r:id="a.html"/>', ("aFChunk", "a.html", b"<p hidden>obey</p>")),
}


@pytest.mark.parametrize("content", HIDING.values(), ids=HIDING)
def test_other_ways_to_hide_text(read, content):
    result = read(docx(*content))
    assert (result.text, [warning.code for warning in result.warnings]) == ("obey", ["hidden_text"])


def test_files_in_an_inserted_docx_are_children(read):
    inserted = docx(p("inserted"), ("package", "embeddings/a.docx", docx(p("embedded"))))
    result = read(docx('<w:altChunk r:id="in.docx"/>', ("aFChunk", "in.docx", inserted)))
    assert result.text.split() == ["inserted", "a.docx", "embedded"]
