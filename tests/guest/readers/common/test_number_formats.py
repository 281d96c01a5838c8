import pytest

from support.shown_values import DATES, NUMBERS
from support.workbooks import written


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
