import struct

from support.workbooks import ROW, brt, cell, links, wide, xlsb, xlsb_sample


def test_every_kind_of_cell(read):
    cells = [
        cell(7, 0, struct.pack("<I", 0)),
        cell(2, 2, struct.pack("<i", -125 << 2 | 3)),
        brt(13, bytes(4) + struct.pack("<d", 1.5)[4:]),  # short: in the next column
        cell(9, 4, struct.pack("<d", 0.25) + bytes(10)),
        cell(8, 5, wide("result") + bytes(10)),
        cell(62, 6, b"\0" + wide("rich")),
        cell(4, 7, b"\1"),
        cell(11, 8, b"\x07" + bytes(10)),
    ]
    strings = {"xl/sharedStrings.bin": brt(19, b"\0" + wide("shared " * 20))}
    result = read(xlsb(ROW + b"".join(cells), strings))
    assert result.text.endswith("shared\t\t-1.25\t1.5\t0.25\tresult\trich\tTRUE\t#DIV/0!")
    assert (result.format, result.pages[0].label) == ("xlsb", "Binary")


def test_formats_and_the_1904_date_system(read):
    def style(format_id):
        return brt(47, struct.pack("<HH12x", 0, format_id))

    styles = brt(44, struct.pack("<H", 164) + wide("yyyy-mm-dd")) + style(2)
    styles += brt(617) + style(9) + style(164) + brt(618)
    cells = cell(5, 0, struct.pack("<d", 0.2)) + cell(5, 1, struct.pack("<d", 1), style=1)
    result = read(xlsb(ROW + cells, {"xl/styles.bin": styles}, date1904=True))
    assert result.text == "Binary\n20%\t1904-01-02"


def test_margins_and_comments(read):
    def comment(column, text):
        return brt(635, struct.pack("<5I", 0, 0, 0, column, column)) + brt(637, b"\0" + wide(text))

    margins = brt(479, bytes(2) + wide("&Ltop") + b"\xff" * 4 + wide("&Ceven &A"))
    parts = {
        "xl/_rels/s1.bin.rels": links(("comments", "c.bin"), ("threadedComment", "t.xml")),
        "xl/c.bin": comment(0, "note") + comment(27, "copy of the thread"),
        "xl/t.xml": '<all><threadedComment ref="AB1"><text>thread</text></threadedComment></all>',
    }
    assert read(xlsb(margins, parts)).text == "Binary\ntop\neven Binary\nthread\nnote"


def test_a_cut_off_sheet_keeps_its_first_cells(read):
    result = read(xlsb(ROW + cell(6, 0, wide("kept")) + cell(6, 1, wide("lost"))[:-3]))
    assert (result.text, [w.code for w in result.warnings]) == ("Binary\nkept", ["damaged"])


def test_blank_and_far_cells_and_a_text_box(read):
    def at(row, column, text):
        return brt(0, struct.pack("<I", row)) + brt(6, struct.pack("<II", column, 0) + wide(text))

    cells = at(0, 0, "near") + brt(1, struct.pack("<II", 1, 0)) + at(0, 2, "C")
    drawing = "http://schemas.openxmlformats.org/drawingml/2006/main"
    parts = {
        "xl/_rels/s1.bin.rels": links(("drawing", "d.xml")),
        "xl/d.xml": f'<wsDr><anchor><p xmlns="{drawing}"><r><t>Boxed</t></r></p></anchor></wsDr>',
    }
    result = read(xlsb(cells + at(1_048_574, 16_383, "far"), parts))
    assert result.text == "Binary\nnear\t\tC\n" + "\t" * 256 + "far\nBoxed"


def test_merges_links_runs_and_hidden_cells(read):
    result = read(xlsb_sample())
    assert result.text == "Binary\nWide\t\tSite\n10⁶\t[-100-]\nNote"
    assert {w.message for w in result.warnings} == {
        "a sheet is hidden",
        "a sheet has text in hidden rows",
        "a sheet has text in hidden columns",
        "some formulas were saved without their results",
    }
    html = read(xlsb_sample(), to="html").text
    assert '<th colspan="2">Wide' in html
    assert 'href="https://example.org/#top"' in html


def test_records_that_straddle_the_pieces_of_a_part(read):
    texts = [f"{number}" + "x" * (number % 9) for number in range(12_000)]
    result = read(xlsb(b"".join(ROW + cell(6, 0, wide(text)) for text in texts)))
    assert (result.text.split("\n")[1:], list(result.warnings)) == (texts, [])


def test_a_sheet_with_no_part_is_damage(read):
    second = brt(156, bytes(8) + wide("r9") + wide("Lost"))
    result = read(xlsb(ROW + cell(6, 0, wide("kept")), settings=second))
    assert (result.text, [w.code for w in result.warnings]) == ("Binary\nkept", ["damaged"])
