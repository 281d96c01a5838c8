import struct

import pytest

from support.commands import FILES
from support.workbooks import (
    CHART,
    biff,
    formula,
    number,
    sheet,
    string,
    substream,
    xls,
    xls_samples,
)


def test_everything_in_a_saved_workbook_is_read_once(read):
    result = read(FILES / "report.xls")
    assert result.text.startswith(
        "Sales\nRegion\t\tShare\tDay\tGröße\nNorth\t\t25.6%\t2023-03-15\t42\n"
    )
    for phrase in ("A header", "R&D footer", "A comment", "A text box", "A chart title"):
        assert result.text.count(phrase) == 1
    assert result.text.endswith("\n\nHidden\n\tA secret")
    assert [(w.code, *w.pages) for w in result.warnings] == [("hidden_text", 2)]


def test_shared_strings_across_records_with_a_wrong_count(read):
    phonetic = struct.pack("<HBI", 2, 4, 3) + b"ab" + b"xyz"
    table = biff(0xFC, struct.pack("<II", 9, 1) + phonetic + struct.pack("<HB", 4, 0) + b"c")
    table += biff(0x3C, b"\1" + "é😀".encode("utf-16-le")[:4])
    table += biff(0x3C, b"\1" + "😀".encode("utf-16-le")[2:])
    cells = [biff(0xFD, struct.pack("<HHHI", 0, index, 0, index)) for index in (0, 1)]
    assert read(xls(sheet(*cells), settings=table)).text == "S1\nab\tcé😀"


def test_formula_results_and_the_1904_date_system(read):
    styles = b"".join(biff(0xE0, struct.pack("<HH16x", 0, format_id)) for format_id in (0, 15))
    cells = sheet(
        formula(0, struct.pack("<d", 1), style=1),
        formula(1, b"\0\0\0\0\0\0\xff\xff") + biff(0x4BC, bytes(10)) + biff(0x207, string("a😀")),
        formula(2, b"\1\0\1\0\0\0\xff\xff"),
        formula(3, b"\2\0\x2a\0\0\0\xff\xff"),
    )
    result = read(xls(cells, settings=biff(0x22, b"\1\0") + styles))
    assert result.text == "S1\n2-Jan-04\ta😀\tTRUE\t#N/A"


def test_cells_in_any_order_and_wrong_declarations(read):
    size = biff(0x200, struct.pack("<IIHHH", 0, 2**31, 0, 1, 0))
    cells = sheet(size, number(65535, 0, 3), number(0, 1, 9), number(0, 0, 1), number(0, 1, 2))
    broken_name = biff(0x18, b"\1")
    result = read(xls(cells, sheet(number(0, 0, 4)), settings=broken_name, shift=3))
    assert (result.text, list(result.warnings)) == ("S1\n1\t2\n3\n\nS2\n4", [])


def test_a_chart_gives_its_titles_and_not_its_copy_of_the_data(read):
    chart = substream(CHART, biff(0x100D, bytes(2) + string("Title", "B")) + number(0, 0, 99))
    assert read(xls(sheet(number(0, 0, 1), chart), chart)).text == "S1\n1\nTitle\n\nS2\nTitle"


def test_word_art_and_first_page_margins(read):
    text = "Art\0".encode("utf-16-le")
    properties = struct.pack("<HHIHI", 0x13, 0xF00B, 6 + len(text), 0xC0C0, len(text)) + text
    shape = biff(0xEC, struct.pack("<HHI", 0xF, 0xF004, 999) + properties)
    margins = biff(0x89C, bytes(30) + struct.pack("<4H", 0, 0, 7, 0) + string("&CFirst"))
    assert read(xls(sheet(biff(0x14), margins, shape))).text == "S1\nFirst\nArt"


def test_excel_95_with_a_code_page_a_note_and_a_text_box(read):
    word = "Привет".encode("cp1251")
    box = struct.pack("<IH38xH24x", 1, 6, 3) + b"box"
    cells = sheet(
        biff(0x204, struct.pack("<4H", 0, 0, 0, len(word)) + word),
        biff(0x14, b"\4head"),
        biff(0x5D, box),
        biff(0x1C, struct.pack("<3H", 0, 0, 4) + b"no"),
        biff(0x1C, struct.pack("<3H", 0xFFFF, 0, 2) + b"te"),
        version=0x500,
    )
    data = xls(cells, settings=biff(0x42, struct.pack("<H", 1251)), version=0x500)
    assert read(data).text == "S1\nПривет\nhead\nbox\nnote"


def test_excel_2(read):
    formats = biff(0x1E, b"\7General") + biff(0x1E, b"\0020%")
    cells = biff(4, bytes(7) + b"\3old") + biff(3, struct.pack("<HHxBxd", 0, 1, 1, 0.5))
    assert read(biff(9, b"\2\0\x10\0") + formats + cells + biff(0x0A)).text == "old\t50%"


def test_a_broken_record_or_a_cut_costs_nothing_else(read):
    first = sheet(number(0, 0, 1), biff(0x203, b"\0\0\1\0"), number(0, 2, 3))
    second = sheet(number(0, 0, 4), number(0, 1, 5))
    result = read(xls(first, second)[:-8])
    assert result.text == "S1\n1\t\t3\n\nS2\n4"
    assert [(w.code, *w.pages) for w in result.warnings] == [("damaged", 1), ("damaged", 2)]


def test_merged_blank_and_far_cells_keep_their_columns(read):
    merge = biff(0xE5, struct.pack("<5H", 1, 0, 0, 0, 3))
    blank = biff(0x201, struct.pack("<3H", 2, 1, 0))
    cells = number(0, 0, 1), number(2, 0, 2), blank, number(2, 2, 3), number(65535, 255, 4)
    assert read(xls(sheet(*cells, merge))).text == "S1\n1\n2\t\t3\n" + "\t" * 255 + "4"


def test_next_reader(read):
    result = read(FILES / "report.xls", reader="office_oxide")
    assert [page.label for page in result.pages] == ["Sales", "Hidden"]
    assert all(words in result.text for words in ("Größe", "North", "A secret"))


def test_bare_records_of_an_unknown_kind_of_sheet(read):
    data = biff(0x809, struct.pack("<HH4x", 0, 0x4242)) + number(0, 1, 7) + biff(0x0A)
    result = read(data)
    assert (result.format, result.text) == ("xls", "\t7")


def test_merges_links_runs_check_boxes_and_hidden_cells(read):
    sample, excel_95, _ = xls_samples()
    result = read(sample)
    assert result.text == "S1\nWide\t\tSite\n10⁶\t[-100-]\n\t☐ Lunch\n\t☒ Parking"
    assert {w.message for w in result.warnings} == {
        "a sheet has text in hidden rows",
        "a sheet has text in hidden columns",
        "some formulas were saved without their results",
    }
    html = read(sample, to="html").text
    assert '<th colspan="2">Wide' in html
    assert 'href="https://example.org/"' in html
    assert read(excel_95).text == "S1\n10⁶"


@pytest.mark.parametrize(
    ("formulas", "settings", "text"),
    [
        (formula(0, bytes(8)), b"", "0"),
        (formula(0, bytes(8), flags=2) + formula(1, struct.pack("<d", 5), flags=2), b"", "0\t5"),
        (formula(0, bytes(8), flags=2), biff(0x5C, b"\4\0\0Calc    "), "0"),
        (formula(0, b"\3\0\0\0\0\0\xff\xff"), b"", None),
    ],
    ids=["calculated", "beside a real result", "by LibreOffice", "by xlwt"],
)
def test_a_real_zero_is_told_from_a_dummy(read, formulas, settings, text):
    result = read(xls(sheet(formulas), settings=settings))
    assert (result.text, len(result.warnings)) == ((f"S1\n{text}", 0) if text else ("S1", 1))
