SPACE = "urn:schemas-microsoft-com:office:spreadsheet"


def workbook(*sheets, head=""):
    named = "".join(
        f'<Worksheet ss:Name="S{number}">{sheet}</Worksheet>'
        for number, sheet in enumerate(sheets, 1)
    )
    return (
        '<?xml version="1.0"?><?mso-application progid="Excel.Sheet"?>'
        f'<Workbook xmlns="{SPACE}" xmlns:ss="{SPACE}">{head}{named}</Workbook>'
    ).encode()


def table(*rows, columns=""):
    return f"<Table>{columns}{''.join(f'<Row>{row}</Row>' for row in rows)}</Table>"


def cell(value, kind="String", attributes="", more=""):
    return f'<Cell {attributes}><Data ss:Type="{kind}">{value}</Data>{more}</Cell>'


def test_values_are_as_shown_and_in_their_columns(read):
    formats = {"p": "Percent", "d": "[$-41D]d mmmm yyyy", "h": "[h]:mm"}
    styles = "".join(
        f'<Style ss:ID="{name}"><NumberFormat ss:Format="{code}"/></Style>'
        for name, code in formats.items()
    )
    styles += '<Style ss:ID="s" ss:Parent="p"><Font ss:StrikeThrough="1"/></Style>'
    sheet = table(
        cell(0.256, "Number") + cell(0.5, "Number", 'ss:Index="3" ss:StyleID="s"'),
        cell("2023-03-15T00:00:00.000", "DateTime", 'ss:StyleID="d"')
        + cell("1900-01-01T12:00:00.000", "DateTime", 'ss:StyleID="h"')
        + cell("2023-03-15T00:00:00.000", "DateTime"),
        cell(1, "Boolean") + cell("#N/A", "Error") + cell("10<Sup>6</Sup> <B>t</B>"),
        columns='<Column ss:StyleID="p"/>',
    )
    result = read(workbook(sheet, head=f"<Styles>{styles}</Styles>"))
    assert (result.format, list(result.warnings)) == ("spreadsheetml", [])
    assert result.text.split("\n") == [
        *("S1", "25.60%\t\t[-50.00%-]", "15 mars 2023\t36:00\t2023-03-15", "TRUE\t#N/A\t10⁶ t")
    ]


def test_merges_links_comments_and_margins(read):
    row = cell("Wide", attributes='ss:MergeAcross="1"', more="<Comment><Data>Note</Data></Comment>")
    row += cell("Site", attributes='ss:HRef="https://example.org/"')
    margins = (
        '<WorksheetOptions><PageSetup><Header Data="&amp;CTop"/></PageSetup></WorksheetOptions>'
    )
    data = workbook(table(row) + margins)
    assert read(data).text == "S1\nWide\t\tSite\nTop\nNote"
    html = read(data, to="html").text
    assert '<th colspan="2">Wide' in html
    assert 'href="https://example.org/"' in html


def test_metadata_hidden_sheets_formulas_and_a_range(read):
    head = (
        "<DocumentProperties><Title>Orders</Title><Author>Sales</Author>"
        "<Created>2026-03-01T09:30:00Z</Created><LastSaved>never</LastSaved></DocumentProperties>"
    )
    hidden = "<WorksheetOptions><Visible>SheetVeryHidden</Visible></WorksheetOptions>"
    dummy = cell("Sum") + cell(0, "Number", "ss:Formula=\"=cmd|'/c calc'!R1C1\"")
    real = "".join(cell(result, "Number", 'ss:Formula="=R9C9"') for result in (0, 5))
    data = workbook(table(cell("one")), table(dummy) + hidden, table(real), head=head)
    result = read(data, pages="2-3")
    assert (result.text, result.page_count) == ("S2\nSum\n\nS3\n0\t5", 3)
    assert {(w.code, *w.pages) for w in result.warnings} == {("damaged", 2), ("hidden_text", 2)}
    assert [found.kind for found in result.active] == ["dde"]
    expected = {"title": "Orders", "author": "Sales", "created": "2026-03-01T09:30:00Z"}
    assert dict(result.metadata) == expected


def test_a_cut_off_file_keeps_its_first_rows(read):
    data = workbook(table(cell("kept"), cell("lost")))
    result = read(data[: data.index(b"lost")])
    assert (result.text, {w.code for w in result.warnings}) == ("S1\nkept", {"damaged"})
