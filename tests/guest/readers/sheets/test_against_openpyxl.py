"""What openpyxl writes, we read back."""

import datetime
import io
import random

import openpyxl
import pytest
from lxml import html
from openpyxl.comments import Comment

WORDS = ["pear", "Größe", "R&D", "a<b", "東京", '"quoted"', "x_y", "😀", "1|2"]


def value(pick):
    """A cell's value, its number format and the text that it shows."""
    words, number = pick.choices(WORDS, k=pick.randint(1, 3)), pick.randint(-(10**7), 10**7)
    day = datetime.date(1950, 1, 1) + datetime.timedelta(pick.randrange(40_000))
    hours, minutes = pick.randrange(500), pick.randrange(60)
    return pick.choice(
        [
            (pick.choice(" \n\t").join(words), "General", " ".join(words)),
            (number, "General", str(number)),
            (number / 100, "#,##0.00", f"{number / 100:,.2f}"),
            (number / 1000, "0.0%", f"{number / 10:.1f}%"),
            (day, "yyyy-mm-dd", day.isoformat()),
            (datetime.timedelta(hours=hours, minutes=minutes), "[h]:mm", f"{hours}:{minutes:02}"),
            (number > 0, "General", str(number > 0).upper()),
            (None, "0.00", ""),
        ]
    )


def fill(sheet, pick, height):
    """Returns the lines of the sheet's text."""
    lines = [sheet.title]
    for row in range(1, height + 1):
        texts = []
        for column in range(1, pick.randint(1, 7)):
            cell = sheet.cell(row, column)
            cell.value, cell.number_format, text = value(pick)
            texts.append(text)
        lines.append("\t".join(texts).rstrip("\t"))
    sheet.cell(height + 1, 1, "merged").hyperlink = "https://example.org/?a=1&b=2"
    sheet.merge_cells(start_row=height + 1, end_row=height + 1, start_column=1, end_column=2)
    sheet.cell(height + 1, 3, "last").comment = Comment(note := pick.choice(WORDS), "")
    return [*filter(None, lines), "merged\t\tlast", note]


@pytest.mark.parametrize("seed", range(4))
def test_what_it_writes_is_read_back(read, seed):
    pick, book, saved = random.Random(seed), openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    heights = [pick.randint(1, 20), pick.randint(1, 20), 1500 * (not seed)]
    sheets = [book.create_sheet(f"{pick.choice(WORDS)} {number}") for number in range(3)]
    expected = [fill(sheet, pick, height) for sheet, height in zip(sheets, heights, strict=True)]
    hidden = pick.randint(2, 3)
    sheets[hidden - 1].sheet_state = pick.choice(["hidden", "veryHidden"])
    book.save(saved)

    result = read(saved.getvalue())
    assert [result.text[page.start : page.end].split("\n") for page in result.pages] == expected
    assert [(w.code, *w.pages) for w in result.warnings] == [("hidden_text", hidden)]
    page = html.fromstring(read(saved.getvalue(), to="html").text)
    assert page.xpath("//h1/text()") == [sheet.title for sheet in sheets]
    assert page.xpath("//*[@colspan=2]/a/@href") == ["https://example.org/?a=1&b=2"] * 3
