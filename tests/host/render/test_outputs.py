"""Markdown and HTML, as a real CommonMark parser and a real HTML parser read them."""

import re
from xml.etree import ElementTree

import html5lib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from sandboxx_guest.output.blocks import Aside, Cell, Link, NoteMark, Paragraph, Table
from sandboxx_guest.shared import marks
from sandboxx_guest.shared.text import Cleaner
from support.records import forged, received, written

COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
for parser in (COMMONMARK, GITHUB):
    parser.validateLink = lambda _: True  # or it would hide a bad link of ours

SITE = "https://example.com/"
NASTY = [
    *(
        "<script>x</script>",
        "<img src=x onerror=y>",
        "![a](b)",
        "[a](javascript:b)",
        "<!--",
        "</p>",
    ),
    *(
        "[a]: javascript:b",
        "[a]",
        "[^1]",
        "[1]",
        "<http://a>",
        "&lt;",
        "&#60;",
        "&",
        "lt;",
        "\\",
        "!",
    ),
    *(
        "(javascript:a)",
        ": a",
        "`",
        "```",
        "~~~",
        "~~a~~",
        "*a*",
        "_a_",
        "__",
        "**",
        "|",
        "| --- |",
    ),
    *(
        "# ",
        "#",
        "> ",
        "- ",
        "+ ",
        "---",
        "===",
        "1",
        ". ",
        "2) ",
        '"',
        "'",
        "]]>",
        "\uffff",
        "\xa0",
    ),
    *("\n", "\n", "\n\n", "\t", " ", " ", "word", "a_b", "é"),
]
TARGETS = [
    *(SITE, SITE + '"><img src=x>', SITE + ") [a](b", SITE + "|&lt;\\", "mailto:a@example.com"),
    *("javascript:a", " JavaScript:a", "data:text/html,a", "//example.com", "/own", "file:///etc"),
]
texts = st.lists(st.sampled_from(NASTY), max_size=6).map("".join)
inlines = (
    texts | st.builds(Link, texts, st.sampled_from(TARGETS)) | st.builds(NoteMark, st.just("1"))
)
contents = texts | st.lists(inlines, max_size=4)
roles = st.sampled_from(["body", "wrapped", "heading", "item", "item", "code", "quote", "caption"])
labels = st.sampled_from(["", "", "•", "a)", "<b>"])
cells = texts | st.builds(Cell, contents, st.integers(1, 3), st.integers(1, 3))
simple = st.builds(Paragraph, contents, roles, st.integers(0, 3), labels) | st.builds(
    Table, st.lists(st.lists(cells, max_size=3), max_size=3), st.booleans()
)
asides = st.builds(
    Aside,
    st.sampled_from(["note", "comment"]),
    st.lists(simple, max_size=2),
    st.sampled_from(["", "1"]),
)
pages = st.lists(simple | asides, max_size=5)

STRUCTURE = {
    *(
        "html",
        "head",
        "meta",
        "body",
        "div",
        "p",
        "br",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    ),
    *(
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "ul",
        "ol",
        "li",
        "pre",
        "code",
        "blockquote",
        "a",
        "span",
    ),
    *("aside", "header", "footer"),
}
FOOTNOTES = {"sup", "section", "hr"}
ATTRIBUTES = {"class", "id", "href", "rel", "colspan", "rowspan", "charset", "start", "style"}


def parsed(html):
    return html5lib.parse(html, namespaceHTMLElements=False)


def assert_inert(html, allowed=STRUCTURE):
    for element in parsed(html).iter():
        assert element.tag in allowed, html
        assert set(element.attrib) <= ATTRIBUTES, html
        assert re.match("#|https://example.com/|mailto:", element.get("href", "#")), html


def letters(text):
    return re.sub(r"[\W_]", "", text)


def shown(html):
    return letters("".join(parsed(html).itertext()))


def outputs(stream, **options):
    return [received(stream, to=to, **options).text for to in ("text", "markdown", "html")]


@settings(max_examples=250)
@given(pages)
def test_hostile_text_stays_text_and_every_output_has_its_words(page):
    text, markdown, html = outputs(written(page))
    assert_inert(html)
    assert_inert(COMMONMARK.render(markdown))
    assert_inert(GITHUB.render(markdown), STRUCTURE | FOOTNOTES)
    ElementTree.fromstring(html)
    assert shown(html) == shown(COMMONMARK.render(markdown)) == letters(text), markdown


@given(st.lists(st.sampled_from([n for n in NASTY if n.strip()] + ["\n", " "]), max_size=9))
def test_plain_lines_make_nothing_but_paragraphs(pieces):
    text, markdown, _ = outputs(written([Paragraph(line) for line in "".join(pieces).split("\n")]))
    body = parsed(COMMONMARK.render(markdown)).find("body")
    assert [element.tag for element in body.iter()][1:] == ["p"] * len(body), markdown
    lines = [line.split() for line in text.split("\n") if line.split()]
    assert [paragraph.text.split() for paragraph in body if paragraph.text] == lines


@st.composite
def nested_marks(draw, start, end, tiers):
    """Any marks that the host lets through."""
    edges = sorted(draw(st.lists(st.integers(start, end), max_size=6)))
    found = []
    for first, last in zip(edges[::2], edges[1::2], strict=False):
        if first < last and tiers:
            kind = draw(st.sampled_from([k for k in marks.LEVELS if marks.tier(k) in tiers]))
            level = draw(st.sampled_from(marks.LEVELS[kind][: len(TARGETS)]))
            inner = [{1}, {2, 3} if kind in marks.TABLES else {3}, {3}, set()][marks.tier(kind)]
            found += [(kind, level, first, last), *draw(nested_marks(first, last, inner))]
    return found


@settings(max_examples=250)
@given(st.lists(st.sampled_from(NASTY), min_size=3, max_size=12), st.data())
def test_hostile_marks_make_no_markup_of_the_text(pieces, data):
    text = Cleaner().feed("".join(pieces))
    _, markdown, html = outputs(
        forged(text, data.draw(nested_marks(0, len(text), {0, 1})), TARGETS)
    )
    assert_inert(html)
    assert_inert(COMMONMARK.render(markdown))
    assert_inert(GITHUB.render(markdown), STRUCTURE | FOOTNOTES)
    ElementTree.fromstring(html)


@given(st.lists(pages, max_size=2), st.integers(1, 400))
def test_a_cut_output_is_within_the_limit_and_well_formed(document, most):
    whole = outputs(written(*document))
    for to, uncut in zip(("text", "markdown", "html"), whole, strict=True):
        result = received(written(*document, max_text=most), to=to, max_text=most)
        assert len(result.text) <= most
        assert result.truncated or result.text in uncut
    if result.text.startswith("<!DOCTYPE"):
        ElementTree.fromstring(result.text)


SAMPLE = [
    Paragraph("Tides", "heading", 1),
    Paragraph(["See the ", Link("tables", SITE), NoteMark("1"), ", R&D_2."]),
    Paragraph("High", "item", 0, "1."),
    Paragraph("spring", "item", 1, "•"),
    Paragraph("neap", "item", 1),
    Paragraph("Low", "item", 0, "2."),
    Table(
        [["Port", Cell("Height", 2), ""], [Cell("Dover", rows=3), "6.1", ""], [], ["", "", "0.9"]]
    ),
    Paragraph("if high:\n\twait()", "code"),
    Paragraph("Time and tide\nwait for none", "quote"),
    Aside("note", [Paragraph("Printed"), Paragraph("yearly.")], "1"),
]


def test_the_plain_text():
    assert received(written(SAMPLE)).text == (
        "Tides\nSee the tables[1], R&D_2.\n1. High\n• spring\nneap\n2. Low\n"
        "Port\tHeight\nDover\t6.1\n\t\t0.9\nif high:\n\twait()\nTime and tide\nwait for none\n"
        "[1] Printed\nyearly."
    )


def test_the_markdown():
    markdown = received(written(SAMPLE), to="markdown").text
    assert markdown.split("\n\n") == [
        "# Tides",
        f"See the [tables]({SITE})[^1], R&D_2.",
        "1. High\n   - spring\n   - neap\n2. Low",
        "| Port | Height | |\n| --- | --- | --- |\n| Dover | 6.1 | |\n|  |  | 0.9 |",
        "```\nif high:\n\twait()\n```",
        "> Time and tide  \n> wait for none",
        "[^1]: Printed yearly.",
    ]
    tree = parsed(GITHUB.render(markdown))
    assert [item.text for item in tree.findall("body/ol/li/ul/li")] == ["spring", "neap"]
    assert tree.find(".//li[@id='fn1']/p").text.strip() == "Printed yearly."


def test_a_parser_cannot_renumber_a_list():
    labels = "1.", "2.", "1.", "2.", "7.", "08."
    page = written([Paragraph("x", "item", 0, label) for label in labels])
    assert received(page, to="markdown").text.split("\n") == [
        *("1. x", "2. x", r"- 1\. x", "2. x", r"- 7\. x", r"- 08\. x")
    ]


def test_the_html():
    result = received(written(SAMPLE, [], [Paragraph("End")]), to="html")
    tree = parsed(result.text)
    assert len(tree.findall("body/div[@class='page']")) == 3
    assert result.text[result.pages[2].start : result.pages[2].end] == (
        '<div class="page">\n<p>End</p>\n</div>'
    )
    rows = [[(cell.tag, cell.text, cell.attrib) for cell in row] for row in tree.iter("tr")]
    assert rows == [
        [("th", "Port", {}), ("th", "Height", {"colspan": "2"})],
        [("td", "Dover", {"rowspan": "2"}), ("td", "6.1", {})],
        [("td", None, {}), ("td", "0.9", {})],
    ]
    assert [item.text.strip() for item in tree.findall(".//ol/li/ul/li")] == ["spring", "neap"]
    assert tree.find(".//a[@class='note-mark']").get("href") == "#note-1"
    assert tree.find(".//aside//span[@id='note-1']").tail == " Printed"


@pytest.mark.parametrize("to", ["markdown", "html"])
def test_the_notes_of_two_pages_are_told_apart(to):
    page = [Paragraph(["a", NoteMark("1")]), Aside("note", [Paragraph("The note")], "1")]
    names = re.findall(r"(?:\^|note-)([\w-]*1)", received(written(page, page), to=to).text)
    assert names[0] == names[1] != names[2] == names[3]
