import pytest

from support.odf_builder import MIMETYPE, box, cell, content, flat, p, row, table, zipped


@pytest.fixture(params=[zipped, flat])
def ods(request, read):
    def build_and_read(*sheets, styles="", masters="", **options):
        result = read(request.param("spreadsheet", "".join(sheets), styles, masters), **options)
        assert (result.status, result.format) == ("ok", "ods")
        return result

    return build_and_read


def across(count, text=""):
    return cell(text, f'table:number-columns-repeated="{count}"')


def down(count, *cells):
    return row(*cells, attributes=f'table:number-rows-repeated="{count}"')


def valued(kind, attribute, value, shown=""):
    return cell(shown, f'office:value-type="{kind}" office:{attribute}="{value}"')


def test_sheets_by_name_and_range(ods):
    sheets = table("One", row("a")), table("Empty"), table("R&amp;D", row("c"))
    result = ods(*sheets)
    assert result.text == "One\na\n\nEmpty\n\nR&D\nc"
    assert [page.label for page in result.pages] == ["One", "Empty", "R&D"]
    part = ods(*sheets, pages="3")
    assert (part.page_count, part.text) == (3, "R&D\nc")


def test_values_are_as_shown(ods):
    cells = (
        valued("percentage", "value", 0.256, "25.6%"),
        valued("currency", "value", 1234.5, "1.234,50 €"),
        valued("date", "date-value", "2020-03-01", "1 Mar 2020"),
        valued("time", "time-value", "PT13H30M", "1:30 PM"),
        valued("float", "value", 501, "00501"),
    )
    assert ods(table("S", row(*cells))).text == "S\n25.6%\t1.234,50 €\t1 Mar 2020\t1:30 PM\t00501"


def test_cells_with_a_value_and_no_text(ods):
    cells = (
        valued("float", "value", "3.0"),
        valued("percentage", "value", 0.256),
        valued("boolean", "boolean-value", "true"),
        valued("string", "string-value", "word"),
    )
    assert ods(table("S", row(*cells))).text == "S\n3\t25.6%\tTRUE\tword"


def test_merged_and_blank_cells_keep_columns(ods):
    title = cell("Title", 'table:number-columns-spanned="3"')
    covered = '<table:covered-table-cell table:number-columns-repeated="2"/>'
    sheet = table("S", row(title, covered, "D"), row("A", "", "two<text:line-break/>lines"))
    assert ods(sheet).text == "S\nTitle\t\t\tD\nA\t\ttwo lines"


def test_plain_cells_among_others(ods):
    spaced = cell("x", 'table:style-name="a"\n table:number-columns-repeated="2"')
    cells = "R&amp;D", "<text:s/>5 ", spaced, "a&#9;b", "c\nd", "<text:span>e</text:span>", "f"
    assert ods(table("S", row(*cells))).text == "S\nR&D\t5\tx\tx\ta b\tc d\te\tf"


def test_hidden_sheet_of_a_template_with_a_formula(read):
    styles = (
        '<style:style style:name="h" style:family="table">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    result = cell("42", 'table:formula="of:=6*7" office:value-type="float" office:value="42"')
    body = f'<table:table table:name="S" table:style-name="h">{row(result)}</table:table>'
    parts = {"mimetype": MIMETYPE + "spreadsheet-template"}
    assert read(zipped("spreadsheet", body, styles, parts=parts)).text == "S\n42"


def test_repeats(ods):
    sheet = table("S", down(2, across(2, "x"), across(2), "y"), down(1_048_574, across(16384)))
    assert ods(sheet).text == "S" + "\nx\tx\t\t\ty" * 2


def test_far_cell(ods):
    sheet = table("S", row("near"), down(1_048_573, across(16384)), row(across(16383), "far"))
    assert ods(sheet).text.split() == ["S", "near", "far"]


def test_repeat_bomb_is_cut(ods):
    result = ods(table("S", down(50_000, across(10**12, "x" * 1000))), max_text=5000)
    assert (result.truncated, len(result.text)) == (True, 5000)


def test_comments_and_shapes_follow_the_cells(ods):
    comment = f"<office:annotation>{p('Remark')}</office:annotation>"
    busy = f"<table:table-cell>{comment}{p('a')}{box('Anchored')}</table:table-cell>"
    sheet = table("S", f"<table:shapes>{box('Floating')}</table:shapes>", row(busy, "b"))
    assert ods(sheet, table("T")).text == "S\na\tb\nFloating\nAnchored\nRemark\n\nT"


@pytest.mark.parametrize(
    ("footer", "expected"),
    [("Page", "S\na"), ("For staff only", "S\nS\na\nFor staff only")],
)
def test_margins_unless_they_are_those_of_a_new_sheet(ods, footer, expected):
    masters = (
        '<style:master-page style:name="Default">'
        f"<style:header>{p('<text:sheet-name>???</text:sheet-name>')}</style:header>"
        f"<style:footer>{p(footer + ' <text:page-number>1</text:page-number>')}</style:footer>"
        "</style:master-page>"
    )
    assert ods(table("S", row("a")), masters=masters).text == expected


def test_margins_that_hold_only_the_dummies_of_fields(ods):
    masters = (
        f'<style:master-page style:name="Default"><style:header>{p("???")}</style:header>'
        f"<style:footer>{p('Page 1')}</style:footer></style:master-page>"
    )
    assert ods(table("S", row("a")), masters=masters).text == "S\na"


@pytest.mark.parametrize("extra", ["", "<!-- <table:table> -->"])
def test_large_file_counts_its_sheets_only(ods, extra):
    inner = (
        f"<table:table-cell><draw:frame>{table('In', row('deep'))}</draw:frame></table:table-cell>"
    )
    first = table("a/>b", row(inner, "table:table >"), *[row("x" * 1000)] * 1100)
    result = ods(first, extra, '<table:table table:name="Bare"/>', table("Z", row("z")), pages="2-")
    assert (result.page_count, result.text) == (3, "Bare\n\nZ\nz")


def test_cut_off_content_keeps_its_start(read):
    whole = content("spreadsheet", table("S", row("a")) + table("T", row("b"), row("lost")))
    result = read(zipped("spreadsheet", "", parts={"content.xml": whole.partition("lost")[0]}))
    assert result.text == "S\na\n\nT\nb"
    assert {w.code for w in result.warnings} == {"damaged"}


def test_next_reader(read):
    rows = (
        row("", valued("string", "string-value", "a"), "", valued("float", "value", 2)),
        row("", "", valued("boolean", "boolean-value", "true")),
    )
    result = read(zipped("spreadsheet", table("S", *rows) + table("T")), reader="calamine")
    assert result.text == "S\n\ta\t\t2\n\t\tTRUE\n\nT"
    assert [(page.label, page.reader) for page in result.pages] == [
        ("S", "calamine"),
        ("T", "calamine"),
    ]
