"""What python-pptx writes, we read back."""

import io
import random

import pptx
import pytest
from lxml import html

WORDS = ["pear", "Größe", "R&D", "a<b", "東京", '"quoted"', "x_y", "😀", "1|2"]
STEP = 1_000_000


def phrase(pick):
    return " ".join(pick.choices(WORDS, k=pick.randint(1, 3)))


def add_list(slide, top, pick, expected):
    body = slide.placeholders[1]
    body.left, body.top, body.width, body.height = 0, top, 5 * STEP, STEP
    lines, level = [phrase(pick) for _ in range(pick.randint(1, 6))], 0
    body.text_frame.text = "\n".join(lines)
    for paragraph in body.text_frame.paragraphs:
        paragraph.level = level
        expected["levels"].append(level)
        level = pick.randint(0, min(level + 1, 4))
    return lines


def add_table(slide, top, pick, expected):
    height, width = pick.randint(2, 4), pick.randint(3, 5)
    table = slide.shapes.add_table(height, width, 0, top, 5 * STEP, STEP).table
    down, across = pick.randrange(height), pick.randint(1, width - 2)
    table.cell(0, 0).merge(table.cell(down, across))
    expected["spans"].append((down + 1, across + 1))
    for cell in table.iter_cells():
        cell.text = "" if cell.is_spanned else phrase(pick)
    return ["\t".join(cell.text for cell in row.cells) for row in table.rows]


def add_link(slide, top, pick, expected):
    shapes = pick.choice([slide.shapes, slide.shapes.add_group_shape().shapes])
    run = shapes.add_textbox(0, top, 5 * STEP, STEP).text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = phrase(pick), f"https://example.org/{pick.random()}"
    expected["links"].append(run.hyperlink.address)
    return [run.text]


@pytest.mark.parametrize("seed", range(4))
def test_what_it_writes_is_read_back(read, seed):
    pick, deck, saved = random.Random(seed), pptx.Presentation(), io.BytesIO()
    expected, pages = {"levels": [], "spans": [], "links": []}, []
    for _ in range(4):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = phrase(pick)
        slide.notes_slide.notes_text_frame.text = note = phrase(pick)
        tops = pick.sample([2 * STEP, 3 * STEP, 4 * STEP], 3)
        adders = zip(tops, (add_list, add_table, add_link), strict=True)
        by_top = sorted((top, add(slide, top, pick, expected)) for top, add in adders)
        pages.append([slide.shapes.title.text, *(x for _, lines in by_top for x in lines), note])
    deck.save(saved)

    result = read(saved.getvalue())
    assert [result.text[page.start : page.end].split("\n") for page in result.pages] == pages
    assert not result.warnings
    page = html.fromstring(read(saved.getvalue(), to="html").text)
    assert page.xpath("//h1/text()") == [lines[0] for lines in pages]
    assert expected == {
        "levels": [len(item.xpath("ancestor::li")) for item in page.iter("li")],
        "spans": [
            (int(c.get("rowspan", 1)), int(c.get("colspan"))) for c in page.xpath("//*[@colspan]")
        ],
        "links": page.xpath("//a/@href"),
    }
