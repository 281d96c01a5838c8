import pytest

from support.workbooks import written

ACCOUNTING = '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)'
PHONE = "[<=9999999]###-####;(###) ###-####"

NUMBERS = [
    ("General", 196, "196"),
    ("General", 0.1 + 0.2, "0.3"),
    ("General", 0.00001, "0.00001"),
    ("General", 123456789012345, "123456789012345"),
    ("General", 1.5e20, "1.5E+20"),
    ('General" m"', -3.5, "-3.5 m"),
    ("0.0%", 0.256, "25.6%"),
    ("0%", 0.025, "3%"),
    ('0"%"', 7, "7%"),
    ("0.00", 2.675, "2.68"),
    ("0.00", -0.001, "0.00"),
    ("0.00000000000000000", 0.1, "0.10000000000000000"),
    ("0", 1e20, "100000000000000000000"),
    ("#,##0.00", 1234567890123456, "1,234,567,890,123,460.00"),
    ("#.0#", 0.5, ".5"),
    ("00000", 501, "00501"),
    ("0,000", 12, "0,012"),
    ("000-00-0000", 12345678, "012-34-5678"),
    ('0.0,,"M"', 1234567, "1.2M"),
    ("$#,##0.00", -1599.99, "-$1,599.99"),
    ("$#,##0.00;[Red]($#,##0.00)", -1599.99, "($1,599.99)"),
    ("#,##0.00\\ [$€-407]", 1234.5, "1,234.50 €"),
    ("0.0 kg", 2, "2.0 kg"),
    (ACCOUNTING, 1234.5, "$1,234.50"),
    (ACCOUNTING, 0, "$-"),
    (PHONE, 5551234, "555-1234"),
    (PHONE, 2125551234, "(212) 555-1234"),
    ('[>100]"big";[<-100]"small";0.0', -1.5, "-1.5"),
    ("0.00E+00", 198000000, "1.98E+08"),
    ("0.00E+00", 0.0099999, "1.00E-02"),
    ("##0.0E+0", 12345, "12.3E+3"),
    ("# ?/?", 2.5, "2 1/2"),
    ("# ?/?", 0.999, "1"),
    ("# ??/??", -0.3125, "-5/16"),
    ("# ?/8", 1.5, "1 4/8"),
    ("?/?", 2.5, "5/2"),
    ("0;-0;;@", 0, ""),
    (";;;", 42, "42"),
    ("@", 12, "12"),
    ('"No. "@', "7a", "No. 7a"),
    ("0.00", "text", "text"),
]
DATES = [
    (14, 40089, "10/3/2009"),
    (15, 39219, "17-May-07"),
    (31, 39219, "2007/5/17"),
    ("DD.MM.YYYY", 40000, "06.07.2009"),
    ("yyyy-mm-dd hh:mm:ss", 40000.9999999, "2009-07-07 00:00:00"),
    ("yyyy-mm-dd", 59, "1900-02-28"),
    ("yyyy-mm-dd", 60, "1900-02-29"),
    ("yyyy-mm-dd", 61, "1900-03-01"),
    ("yyyy-mm-dd", 1e10, "10000000000"),
    ("[$-409]dddd, mmmm d;@", 40000, "Monday, July 6"),
    ("[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", 40000, "Monday, July 6, 2009"),
    ("[$-407]d. mmmm yyyy", 45000, "15. März 2023"),
    ('[$-411]ggge"年"m"月"d"日"aaa', 40000, "平成21年7月6日月"),
    ("[$-416]dddd, d mmmm", 45000, "quarta-feira, 15 março"),
    ("[$-413]ddd d mmm", 45000, "wo 15 mrt"),
    ("[$-804]dddd", 45000, "星期三"),
    ("h:mm AM/PM", 0.5625, "1:30 PM"),
    ("h:mm AM/PM", 0, "12:00 AM"),
    ("hh:mm:00", 0.5625, "13:30:00"),
    ("[h]:mm", 1.5, "36:00"),
    ("[h]:mm", -0.25, "-6:00"),
    ("mm:ss.00", 61.25 / 86400, "01:01.25"),
]


def shown(read, cases, **options):
    def fill(workbook):
        sheet = workbook.add_worksheet()
        for row, (code, value, _) in enumerate(cases):
            sheet.write(row, 0, "row")
            sheet.write(row, 1, value, workbook.add_format({"num_format": code}))

    lines = read(written(fill, **options)).text.split("\n")[1:]
    values = [line.partition("\t")[2] for line in lines]
    return [(*case[:2], value) for case, value in zip(cases, values, strict=True)]


@pytest.mark.parametrize("cases", [NUMBERS, DATES], ids=["numbers", "dates"])
def test_values_are_as_the_sheet_shows_them(read, cases):
    assert shown(read, cases) == cases


def test_the_1904_date_system(read):
    cases = [("yyyy-mm-dd", 0, "1904-01-01"), ("yyyy-mm-dd", 38538, "2009-07-06")]
    assert shown(read, cases, date_1904=True) == cases
