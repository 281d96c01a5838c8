import pytest

from support.workbooks import LINKS, MAIN, links, replaced, report, worksheet, written, xlsx


def text_cell(text, place=""):
    return f'<c {place} t="inlineStr"><is><t>{text}</t></is></c>'


def saying(text):
    return worksheet(f"<row>{text_cell(text)}</row>")


def with_parts(**parts):
    """One sheet that links to each part, by the kind of relationship that names it here."""
    files = {f"xl/{kind}.xml": content for kind, content in parts.items()}
    files["xl/_rels/s1.xml.rels"] = links(*((kind, f"{kind}.xml") for kind in parts))
    return xlsx(saying("cell"), parts=files)


def codes(result):
    return [(warning.code, tuple(warning.pages)) for warning in result.warnings]


def test_everything_on_a_sheet_is_read_once(read):
    result = read(written(report))
    assert result.text.startswith(
        "Sales\nRegion\t\tShare\tDay\tGröße\nNorth\t\t25.6%\t2023-03-15\t42\n"
        "A header\nR&D footer\nA comment\nA chart title\n\t0.256\nA text box\n"
    )
    assert result.text.endswith("\n\nHidden\n\tA secret")
    assert [page.label for page in result.pages] == ["Sales", "Hidden"]
    assert codes(result) == [("hidden_text", (2,))]


SHEET_TYPE = "openxmlformats-officedocument.spreadsheetml.sheet.main"
VARIANTS = {
    "xltx": [(SHEET_TYPE, "openxmlformats-officedocument.spreadsheetml.template.main")],
    "xlsm": [(SHEET_TYPE, "ms-excel.sheet.macroEnabled.main")],
    "xltm": [(SHEET_TYPE, "ms-excel.template.macroEnabled.main")],
    "strict": [
        (MAIN, "http://purl.oclc.org/ooxml/spreadsheetml/main"),
        (LINKS, "http://purl.oclc.org/ooxml/officeDocument/relationships"),
        ("schemas.openxmlformats.org/drawingml/2006", "purl.oclc.org/ooxml/drawingml"),
    ],
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_alike(read, variant):
    result = read(replaced(written(report), *VARIANTS[variant]))
    assert (result.format, result.text) == ("xlsx", read(written(report)).text)
    assert codes(result) == [("hidden_text", (2,))]


@pytest.mark.parametrize("strings", ["shared", "inline"])
def test_plain_rows_read_as_the_parser_reads_them(read, strings, tmp_path):
    def fill(workbook):
        sheet = workbook.add_worksheet("S")
        money = workbook.add_format({"num_format": "#,##0.00"})
        sheet.write_row("A1", ["R&D", "&amp;", "Größe", None, True, "a\rb"])
        sheet.write_row("B2", [1234.5, None, -1], money)
        sheet.write_row("A3", ["a < b", " padded "])
        sheet.write_formula("A4", '=IF(B2>1,"x","y")', None, "x")
        sheet.write_formula("AB4", "=1/0", None, "#DIV/0!")

    data = written(fill, in_memory=False, constant_memory=strings == "inline", tmpdir=tmp_path)
    expected = (
        "S\nR&D\t&amp;\tGröße\t\tTRUE\ta b\n\t1,234.50\t\t-1.00\na < b\tpadded\n"
        + "x"
        + "\t" * 27
        + "#DIV/0!"
    )
    assert read(data).text == expected
    hidden_row = '<!-- <row r="9"><c r="A9"><v>9</v></c></row> -->'
    assert read(replaced(data, ("<sheetData>", "<sheetData>" + hidden_row))).text == expected


def test_a_sheet_in_another_encoding(read):
    rows = '<row r="1">' + text_cell("Größe", 'r="A1"') + "</row>"
    sheet = '<?xml version="1.0" encoding="ISO-8859-1"?>' + worksheet(rows)
    assert read(xlsx(sheet.encode("latin-1"))).text == "S1\nGröße"


@pytest.mark.parametrize(
    ("footer", "expected"),
    [("Seite &P", "S\na"), ("For staff only", "S\na\nS\nFor staff only")],
)
def test_margins_unless_they_are_those_of_a_new_sheet(read, footer, expected):
    def fill(workbook):
        sheet = workbook.add_worksheet("S")
        sheet.write("A1", "a")
        sheet.set_header('&C&"Times New Roman,Regular"&12&A')
        sheet.set_footer("&C" + footer)

    assert read(written(fill)).text == expected


def test_next_reader(read):
    result = read(written(report), reader="office_oxide")
    assert [page.label for page in result.pages] == ["Sales", "Hidden"]
    assert "North\t\t25.6%\t2023-03-15\t42" in result.text
    assert "A chart title" in result.text


def test_a_range_reads_only_its_sheets(read):
    result = read(xlsx("broken", saying("two"), saying("three")), pages="2")
    assert (result.text, result.page_count, codes(result)) == ("S2\ntwo", 3, [])


def test_a_chart_sheet_is_a_page(read):
    def fill(workbook):
        workbook.add_worksheet("Data").write_column("A1", [1, 2])
        chart = workbook.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$1:$A$2"})
        chart.set_title({"name": "Trend"})
        workbook.add_chartsheet("Plot").set_chart(chart)

    assert read(written(fill), pages="2").text.startswith("Plot\nTrend")


def test_merged_and_blank_cells_keep_columns_in_place(read):
    def fill(workbook):
        sheet = workbook.add_worksheet("S")
        sheet.merge_range("A1:D1", "Title", workbook.add_format())
        sheet.write_row("A3", ["a", None, "two\nlines", "a\ttab"])
        sheet.write_row("C4", [True, False])

    assert read(written(fill)).text == "S\nTitle\na\t\ttwo lines\ta tab\n\t\tTRUE\tFALSE"


@pytest.mark.parametrize("dimension", ["A1", "A1:XFD1048576", "nonsense"])
def test_the_far_cell_is_read_whatever_size_is_declared(read, dimension):
    far = text_cell("far", 'r="XFD1048575"')
    rows = f'<row r="1">{text_cell("near")}</row><row r="1048575">{far}</row>'
    result = read(xlsx(worksheet(rows, before=f'<dimension ref="{dimension}"/>')))
    assert result.text.split() == ["S1", "near", "far"]


def test_irregular_cells_are_read(read):
    rows = (
        '<row><c s=""><v>1</v></c><c r="c1" s="99"><v> 2 </v></c><c><v>n/a</v></c></row>'
        '<row><c t="s"><v/></c><c t="inlineStr"><v>old</v><is><t><![CDATA[<new>]]></t></is></c>'
        '<c t="str"><v>a_x000D_b _x005F_x000D_ _xD83D__xDE00_</v></c></row>'
        '<row><c r="B3"><v>3</v></c><c r="A3" t="e"><f>1/0</f><v>#DIV/0!</v></c></row>'
    )
    result = read(xlsx(worksheet(rows)))
    assert result.text == "S1\n1\t\t2\tn/a\n\t<new>\ta b _x000D_ 😀\n\t3\n#DIV/0!"
    assert not result.warnings


def test_phonetic_runs_are_left_out(read):
    item = "<r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh>"
    rows = f'<row><c t="s"><v>1</v></c><c t="inlineStr"><is>{item}</is></c></row>'
    strings = {"xl/sharedStrings.xml": f'<sst xmlns="{MAIN}" count="0"><si/><si>{item}</si></sst>'}
    assert read(xlsx(worksheet(rows), parts=strings)).text == "S1\n東京\t東京"


def test_a_strict_file_with_prefixes_and_iso_dates(read):
    strict = "http://purl.oclc.org/ooxml/spreadsheetml/main"
    cells = '<x:c t="d" s="0"><x:v>2007-05-17</x:v></x:c><x:c t="d" s="1"><x:v>13:30:00</x:v></x:c>'
    sheet = (
        f'<x:worksheet xmlns:x="{strict}"><x:sheetData><x:row>{cells}</x:row></x:sheetData>'
        "</x:worksheet>"
    )
    formats = '<cellXfs><xf numFmtId="15"/><xf numFmtId="18"/></cellXfs>'
    styles = {"xl/styles.xml": f'<styleSheet xmlns="{strict}">{formats}</styleSheet>'}
    assert read(xlsx(sheet, parts=styles, space=strict)).text == "S1\n17-May-07\t1:30 PM"


def test_a_style_in_alternate_content_counts_once(read):
    twice = '<Choice><xf numFmtId="2"/></Choice><Fallback><xf numFmtId="2"/></Fallback>'
    formats = f'<AlternateContent>{twice}</AlternateContent><xf numFmtId="9"/>'
    styles = {"xl/styles.xml": f"<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>"}
    sheet = worksheet('<row><c><v>1</v></c><c s="1"><v>1</v></c></row>')
    assert read(xlsx(sheet, parts=styles)).text == "S1\n1.00\t100%"


def test_a_thread_is_read_without_its_copy_for_old_versions(read):
    data = with_parts(
        threadedComment='<ThreadedComments><threadedComment ref="A1"><text>Why?</text>'
        '</threadedComment><threadedComment ref="A1"><text>Because.</text></threadedComment>'
        "</ThreadedComments>",
        comments='<comments><commentList><comment ref="A1"><text><t>[Threaded] Why?</t></text>'
        '</comment><comment ref="B1"><text><t>Note</t></text></comment></commentList></comments>',
    )
    assert read(data).text == "S1\ncell\nWhy?\nBecause.\nNote"


def test_controls_are_read_once_and_notices_not_at_all(read):
    shape = "<sp><a:p><a:r><a:t>{}</a:t></a:r></a:p></sp>".format
    control = '<shape><textbox><div>{}</div></textbox><ClientData ObjectType="{}"/></shape>'.format
    drawing = (
        '<wsDr xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">'
        f"<anchor>{shape('Run')}</anchor><anchor><AlternateContent><Choice><graphicFrame/></Choice>"
        f"<Fallback>{shape('This is a slicer')}</Fallback></AlternateContent></anchor></wsDr>"
    )
    controls = control("Run", "Button") + control("I<br>agree", "Checkbox") + control("x", "Note")
    data = with_parts(drawing=drawing, vmlDrawing=f"<xml>{controls}</xml>")
    assert read(data).text == "S1\ncell\n☐ I agree\nRun"


@pytest.mark.parametrize(
    ("data", "text", "code"),
    [
        (with_parts(comments="<broken"), "S1\ncell", "damaged"),
        (xlsx(worksheet('<row><c t="s"><v>5</v></c></row>')), "S1", "damaged"),
        (xlsx(worksheet("<row><c><f>1+1</f><v/></c></row>")), "S1", "damaged"),
        (xlsx(saying("kept")[:-20], saying("next")), "S1\nkept\n\nS2\nnext", "damaged"),
    ],
    ids=["comments", "shared string", "formula with no result", "cut-off sheet"],
)
def test_a_loss_is_told_and_costs_nothing_else(read, data, text, code):
    result = read(data)
    assert (result.text, codes(result)) == (text, [(code, (1,))])


@pytest.mark.parametrize(
    "part", ['<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "<a>" * 300 + "</a>" * 300]
)
def test_the_xml_guards_hold_in_streamed_parts(read, part):
    assert read(xlsx(part)).reason == "unsafe"
    assert read(xlsx(saying("a"), parts={"xl/sharedStrings.xml": part})).reason == "unsafe"


def test_one_row_of_a_long_shared_string_stops_at_the_budget(read):
    strings = {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 1_000_000}</t></si></sst>"}
    row = "<row>" + '<c t="s"><v>0</v></c>' * 16_000 + "</row>"
    result = read(xlsx(worksheet(row), parts=strings), max_text=100)
    assert (result.status, result.truncated, len(result.text)) == ("ok", True, 100)


def test_a_sheet_is_a_heading_and_a_table_with_spans_and_links(read):
    def fill(workbook):
        sheet = workbook.add_worksheet("S")
        sheet.merge_range("A1:B1", "Wide", workbook.add_format())
        sheet.merge_range("A2:A4", "Tall", workbook.add_format())
        sheet.write_url("B2", "https://example.org/a#b", string="Site")
        sheet.write("B4", "End")

    markdown = read(written(fill), to="markdown").text
    assert markdown.startswith(
        "# S\n\n| Wide | |\n| --- | --- |\n| Tall | [Site](https://example.org/a#b) |"
    )
    html = read(written(fill), to="html").text
    assert '<th colspan="2">Wide' in html
    assert '<td rowspan="2">Tall' in html


def test_a_merge_never_costs_the_values_that_it_covers(read):
    merges = '<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>'
    data = xlsx(worksheet(f"<row>{text_cell('a')}{text_cell('b')}</row>", after=merges))
    assert read(data, to="html").text.count("<th>") == 2


def test_raised_lowered_and_struck_out_text(read):
    def fill(workbook):
        up, down = (workbook.add_format({"font_script": script}) for script in (1, 2))
        struck, bold = (workbook.add_format({name: 1}) for name in ("font_strikeout", "bold"))
        sheet = workbook.add_worksheet("S")
        sheet.write_rich_string("A1", "10", up, "6")
        sheet.write_rich_string("B1", "H", down, "2", "O")
        sheet.write_rich_string("C1", struck, "1", struck, "00", "80")
        sheet.write_row("D1", [100, "gone"], struck)
        sheet.write_rich_string("F1", "old", bold, " new", struck)

    assert read(written(fill)).text == "S\n10⁶\tH₂O\t[-100-]80\t[-100-]\t[-gone-]\t[-old-] new"


@pytest.mark.parametrize(
    ("settings", "results", "text"),
    [
        ('calcId="124519" fullCalcOnLoad="1"', (0, 5), "S1\n\t5"),
        ('calcId="124519" calcMode="manual" calcOnSave="0"', (0,), "S1"),
        ('calcId="999999" fullCalcOnLoad="1"', (0, 0), "S1"),
        ('calcId="191029" fullCalcOnLoad="1"', (0, 5), "S1\n0\t5"),
        ('calcId="191029"', (0,), "S1\n0"),
    ],
)
def test_a_real_zero_is_told_from_a_dummy(read, settings, results, text):
    cells = "".join(f"<c><f>A9</f><v>{result}</v></c>" for result in results)
    data = xlsx(worksheet(f"<row>{cells}</row>"))
    result = read(replaced(data, ("</sheets>", f"</sheets><calcPr {settings}/>")))
    assert (result.text, codes(result)) == (text, [] if "0" in text else [("damaged", (1,))])


def test_a_check_box_stands_in_its_cell(read):
    box = (
        '<shape><textbox>{}</textbox><ClientData ObjectType="Checkbox">'
        "<Anchor>1, 0, {}</Anchor>{}</ClientData></shape>"
    ).format
    ticked = box("", "0, 0, 2, 0, 1, 2", "<Checked>1</Checked>")
    data = with_parts(vmlDrawing=f"<xml>{box('Other', '0, 18, 2, 0, 2, 1', '')}{ticked}</xml>")
    assert read(data).text == "S1\ncell\t☒\n\t☐ Other"


def test_hidden_cells_are_read_and_told_unless_they_are_empty(read):
    def fill(workbook):
        sheets = [workbook.add_worksheet(name) for name in "RCFE"]
        for sheet in sheets[:3]:
            sheet.write("A1", "x", workbook.add_format({"num_format": ";;;" * (sheet.name == "F")}))
        for sheet in sheets[0], sheets[3]:
            sheet.set_row(0, options={"hidden": True})
        for sheet in sheets[1], sheets[3]:
            sheet.set_column("A:A", options={"hidden": True})
        sheets[3].write("B2", "x")

    result = read(written(fill))
    assert result.text.count("x") == 4
    places = [(w.code, w.message.split()[6], *w.pages) for w in result.warnings]
    assert places == [("hidden_text", *p) for p in (("rows", 1), ("columns", 2), ("cells,", 3))]


def test_a_formula_that_calls_a_program_is_reported(read):
    formulas = ("cmd|'/c calc'!A0", "\"a|b!\"&amp;'x|y'!A1")
    cells = "".join(f"<c><f>{formula}</f><v>1</v></c>" for formula in formulas)
    result = read(xlsx(worksheet(f"<row>{cells}</row>")))
    assert [(found.kind, found.detail) for found in result.active] == [("dde", "cmd|/c calc")]


def test_an_unknown_encoding_is_damage(read):
    result = read(xlsx('<?xml version="1.0" encoding="x-none"?>' + saying("a"), saying("b")))
    assert (result.text, codes(result)) == ("S2\nb", [("damaged", (1,))])


def test_a_sheet_too_large_to_wait_for_its_merges_keeps_its_rows_and_links(read):
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 5001))
    parts = {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 1000}</t></si></sst>"}
    assert read(xlsx(worksheet(rows), parts=parts)).text == "S1" + f"\n{'x' * 1000}" * 5000
    parts["xl/_rels/s1.xml.rels"] = links(
        ("hyperlink", 'https://example.org/" TargetMode="External')
    )
    after = '<hyperlinks xmlns:r="r"><hyperlink ref="A1" r:id="r0"/></hyperlinks>'
    linked = read(xlsx(worksheet(rows, after=after), parts=parts), to="markdown", max_text=2000)
    assert "x](https://example.org/)" in linked.text
