import base64
import io

import pytest
from PIL import Image

import sandboxx
from support.odf_builder import box, cell, content, flat, p, row, slide, table, zipped


def style(name, family="text", properties="", parent=""):
    return (
        f'<style:style style:name="{name}" style:family="{family}"'
        f' style:parent-style-name="{parent}"><style:text-properties {properties}/></style:style>'
    )


STRUCK = 'style:text-line-through-style="solid"'
STYLES = "".join(
    (
        style("up", properties='style:text-position="super 58%"'),
        style("down", properties='style:text-position="-33% 58%"'),
        style("nudged", properties='style:text-position="5% 100%"'),
        style("struck", properties=STRUCK),
        style("kept", properties='style:text-line-through-style="none"'),
        style("hidden", properties='text:display="none"'),
        style("signs", properties='style:font-name="Symbol"'),
        style("Gone", "paragraph", STRUCK),
        style("old", "table-cell", STRUCK),
        style("away", "table", 'table:display="false"'),
        style("skipped", "drawing-page", 'presentation:visibility="hidden"'),
        style("P1", "paragraph", parent="Preformatted_20_Text"),
    )
)


def span(name, text):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def styled(name, text):
    return f'<text:p text:style-name="{name}">{text}</text:p>'


def odt(body, **parts):
    return zipped("text", body, STYLES, **parts)


def warnings(result):
    return [(warning.code, warning.message) for warning in result.warnings]


def test_blocks_as_markdown(read):
    inner = f"<text:list><text:list-item>{p('inner')}</text:list-item></text:list>"
    note = (
        f"<text:note-citation>1</text:note-citation><text:note-body>{p('Why not')}</text:note-body>"
    )
    body = (
        '<text:h text:outline-level="2">Heading</text:h>'
        + p(
            f'See <text:a xlink:href="https://a.example/">this</text:a><text:note>{note}</text:note>'
        )
        + f"<text:list><text:list-item>{p('outer')}{inner}</text:list-item></text:list>"
        + styled("P1", "one")
        + styled("P1", "two")
        + styled("Quotations", "Said")
        + table("A", row("a", "b"))
        + table("B", row("c"))
    )
    assert read(odt(body), to="markdown").text.split("\n\n") == [
        *("## Heading", "See [this](https://a.example/)[^1]", "- outer\n  - inner"),
        *("```\none\ntwo\n```", "> Said", "| a | b |\n| --- | --- |", "| c |\n| --- |"),
        "[^1]: Why not",
    ]


def test_spans_reach_across_empty_rows_and_no_further(read):
    covered = "<table:covered-table-cell/>"
    tall = cell("tall", 'table:number-rows-spanned="3" table:number-columns-spanned="2"')
    rows = row(tall, covered, "a"), row(covered), row(covered, covered, "b"), row("x", "y", "z")
    html = read(odt(table("T", *rows) + styled("Caption", "Figure")), to="html").text
    assert 'colspan="2"' in html and 'rowspan="2"' in html and "<td>x</td>" in html


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (p(f"10{span('up', '1')}{span('up', '2')} H{span('down', '2')}O"), "10¹² H₂O"),
        (p(f"4{span('nudged', '2')}"), "42"),
        (p(f"{span('struck', '100')}80"), "[-100-]80"),
        (styled("Gone", f"old {span('kept', 'new')}"), "[-old-] new"),
        (p(span("signs", "5 \uf0b1 1")), "5 ± 1"),
        (
            p(
                "<text:ruby><text:ruby-base>局</text:ruby-base>"
                "<text:ruby-text>きょく</text:ruby-text></text:ruby>へ"
            ),
            "局 (きょく)へ",
        ),
    ],
)
def test_formatting_that_changes_the_meaning(read, body, text):
    assert read(odt(body)).text == text


def test_a_formula_stays_in_its_sentence_and_keeps_its_grouping(read):
    math = (
        '<math xmlns="http://www.w3.org/1998/Math/MathML"><msup><mfrac><mn>1</mn><mn>4</mn></mfrac>'
        "<mn>2</mn></msup></math>"
    )
    sentence = p("Add 2<draw:frame>{}</draw:frame> cups.")
    linked = sentence.format('<draw:object xlink:href="./Object 1"/>')
    inline = sentence.format(f"<draw:object>{math}</draw:object>")
    for data in (odt(linked, parts={"Object 1/content.xml": math}), flat("text", inline)):
        assert read(data).text == "Add 2 (1/4)^2 cups."


def test_a_table_in_a_cell_keeps_its_rows(read):
    inner = table("In", row("Early", "36"), row("Late", "28"))
    holder = f"<table:table-cell>{p('Rota')}{inner}{p('Signed')}</table:table-cell>"
    result = read(odt(table("T", row("Ward", holder), row("Next", "row"))))
    assert result.text == "Ward\tRota\nEarly\t36\nLate\t28\nSigned\nNext\trow"


def test_repeats_inside_a_cell_are_bounded(read):
    rows = row(cell("x" * 1000), attributes='table:number-rows-repeated="999999999"')
    holder = f"<table:table-cell>{table('In', rows)}</table:table-cell>"
    result = read(odt(p("before") + table("T", row(holder))))
    assert (result.text, [w.code for w in result.warnings]) == ("before", ["damaged"])


def test_a_document_type_that_declares_nothing_is_harmless(read):
    doctype = '<?xml version="1.0"?>\n<!DOCTYPE office:document-content SYSTEM "office.dtd">'
    assert read(odt("", parts={"content.xml": doctype + content("text", p("a"))})).text == "a"


@pytest.mark.parametrize(
    "body",
    [
        p(span("hidden", "secret")),
        f'<text:section text:display="none">{p("secret")}</text:section>',
        p('<text:hidden-paragraph text:is-hidden="true"/>secret'),
        p('<text:hidden-text text:is-hidden="true" text:string-value="secret"/>'),
    ],
)
def test_hidden_text_is_kept_and_warned_of(read, body):
    result = read(odt(p("before") + body + p("after")))
    assert result.text == "before\nsecret\nafter"
    assert warnings(result) == [
        ("hidden_text", 'the body holds hidden text, which starts "secret"')
    ]


def test_hidden_sheets_rows_columns_and_slides(read):
    hidden = 'table:visibility="collapse"'
    column = f"<table:table-column/><table:table-column {hidden}/>"
    sheets = (
        f'<table:table table:name="A" table:style-name="away">{row("a")}</table:table>'
        + table("B", row("b", attributes=hidden))
        + table("C", column, row("", "c"))
        + table("D", column, row("d"), row("", attributes=hidden))
    )
    found = read(zipped("spreadsheet", sheets, STYLES)).warnings
    assert [(w.code, *w.pages) for w in found] == [("hidden_text", page) for page in (1, 2, 3)]
    slides = slide(box("a")) + slide(box("b"), attributes='draw:style-name="skipped"')
    found = read(zipped("presentation", slides, STYLES)).warnings
    assert [(w.code, *w.pages) for w in found] == [("hidden_text", 2)]


def test_text_beside_the_slide_is_hidden_text(read):
    layout = (
        '<style:page-layout style:name="L"><style:page-layout-properties fo:page-width="28cm"'
        ' xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"'
        ' fo:page-height="21cm"/></style:page-layout>'
    )
    master = '<style:master-page style:name="M" style:page-layout-name="L"/>'
    slides = "".join(slide(box("a", f'svg:x="{x}cm" svg:y="1cm"')) for x in (27, 29))
    found = read(zipped("presentation", slides, layout, master)).warnings
    assert [(w.code, *w.pages) for w in found] == [("hidden_text", 2)]


def test_a_struck_out_cell(read):
    column = '<table:table-column/><table:table-column table:default-cell-style-name="old"/>'
    sheet = table("S", column, row(cell("100", 'table:style-name="old"'), "90", "80"))
    assert read(zipped("spreadsheet", sheet, STYLES)).text == "S\n[-100-]\t[-90-]\t80"


def test_a_formula_with_no_real_result_is_never_0(read):
    def total(value):
        stored = f'office:value-type="float" office:value="{value}"' * bool(value)
        return cell(value, f'table:formula="of:=SUM([.A1:.A2])" {stored}')

    def text(*cells, **parts):
        result = read(zipped("spreadsheet", table("S", row("Total", *cells)), parts=parts))
        return result.text, [w.code for w in result.warnings]

    assert text(total("0")) == text(total("")) == ("S\nTotal", ["damaged"])
    assert text(total("0"), total("7")) == ("S\nTotal\t0\t7", [])
    meta = '<m:meta xmlns:m="m"><m:generator>LibreOffice/7.4</m:generator></m:meta>'
    assert text(total("0"), **{"meta.xml": meta}) == ("S\nTotal\t0", [])


@pytest.mark.parametrize("build", [zipped, flat])
@pytest.mark.parametrize(("kind", "name"), [("presentation", "odp"), ("graphics", "odg")])
def test_shapes_come_in_reading_order(read, build, kind, name):
    def at(text, x, y, more=""):
        return box(text, f'svg:x="{x}cm" svg:y="{y}mm" svg:width="9cm" svg:height="2cm" {more}')

    right = f"<draw:g>{at('right body', 12, 70)}{at('right head', 12, 40)}</draw:g>"
    title = at("Title", 1, 150, 'presentation:class="title"')
    backdrop = '<draw:rect svg:x="0cm" svg:y="0cm" svg:width="30cm" svg:height="20cm"/>'
    page = slide(backdrop, right, at("left body", 1, 70), title, at("left head", 1, 40))
    result = read(build(kind, page), to="markdown")
    assert result.format == name
    assert result.text == "# Title\n\nleft head\n\nleft body\n\nright head\n\nright body"


def test_a_page_sized_picture_is_a_child_for_ocr(read):
    saved = io.BytesIO()
    Image.new("1", (40, 40), 1).save(saved, "PNG")
    frame = (
        '<draw:frame svg:width="{0}cm" svg:height="{0}cm"><draw:image {1}</draw:image></draw:frame>'
    )
    parts = {"Pictures/scan.png": saved.getvalue(), "Pictures/logo.png": saved.getvalue()}
    sizes = {"scan": 17, "logo": 6}
    frames = (frame.format(size, f'xlink:href="Pictures/{n}.png">') for n, size in sizes.items())
    data = odt(p("Cover" + "".join(frames)), parts=parts)
    assert [(child.name, child.format) for child in read(data).children] == [("scan.png", "png")]
    encoded = (
        f"><office:binary-data>{base64.b64encode(saved.getvalue()).decode()}</office:binary-data>"
    )
    assert [c.format for c in read(flat("text", p(frame.format(6, encoded)))).children] == ["png"]
    with sandboxx.Sandbox(ocr="never") as sandbox:
        result = sandbox.extract(data)
    assert (result.children, [w.code for w in result.warnings]) == ((), ["no_text_layer"])


@pytest.mark.parametrize(
    ("start", "end", "times"),
    [
        ("<draw:g>", "</draw:g>", 240),
        ("<text:list><text:list-item>", "</text:list-item></text:list>", 120),
        ("<text:p><draw:frame>", "</draw:frame></text:p>", 120),
    ],
)
def test_nesting_within_the_limit_is_no_crash(read, start, end, times):
    result = read(odt(start * times + p("deep") + end * times))
    assert result.text == "deep"
