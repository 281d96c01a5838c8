"""Seeded: what odfpy writes is read back, and the quick passes agree with the parser."""

import io
import random

import pytest
from odf import draw, opendocument, style, table, teletype, text

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.opendocument import reader, source
from support import odf_builder as xml

WORDS = ["plain", "Übung", "東京", "a&b", "<tag>", '"so"', "1,5", "שלום", "😀", "]]>", "*", "x/>y"]


def phrase(pick):
    return " ".join(pick.choices(WORDS, k=pick.randint(1, 4)))


def paragraph(words):
    element = text.P()
    teletype.addTextToElement(element, words)
    return element


def grid(pick, name):
    element, lines = table.Table(name=name), []
    for _ in range(pick.randint(1, 4)):
        times, cells = pick.choice([1, 1, 3]), []
        element.addElement(row := table.TableRow(numberrowsrepeated=times))
        for _ in range(pick.randint(1, 5)):
            count, words = pick.choice([1, 1, 2]), pick.choice(["", phrase(pick), phrase(pick)])
            row.addElement(cell := table.TableCell(numbercolumnsrepeated=count))
            cell.addElement(paragraph(words))
            cells += [words] * count
        lines += ["\t".join(cells).rstrip("\t")] * times * any(cells)
    return element, lines


def listing(pick, lines, numbers=()):
    element = text.List(stylename="Numbers")
    for number in range(1, pick.randint(2, 4)):
        element.addElement(item := text.ListItem())
        item.addElement(paragraph(words := phrase(pick)))
        lines.append(f"{'.'.join(map(str, (*numbers, number)))} {words}")
        if len(numbers) < 2 and pick.random() < 0.4:
            item.addElement(listing(pick, lines, (*numbers, number)))
    return element


def written_text(pick):
    document, lines = opendocument.OpenDocumentText(), ["start"]
    document.styles.addElement(numbers := text.ListStyle(name="Numbers"))
    for level in (1, 2, 3):
        numbers.addElement(
            text.ListLevelStyleNumber(level=level, numformat="1", displaylevels=level)
        )
    document.text.addElement(paragraph("start"))
    for kind in pick.choices(["text", "heading", "link", "list", "table"], k=12):
        words = phrase(pick)
        if kind == "list":
            element, more = listing(pick, lines), []
        elif kind == "table":
            element, more = grid(pick, "T")
        elif kind == "heading":
            element, more = text.H(outlinelevel=pick.randint(1, 6), text=words), [words]
        elif kind == "link":
            element, more = paragraph("see "), [f"see {words}"]
            element.addElement(text.A(href="https://a.example/", text=words))
        else:
            words += pick.choice("\t\n") + phrase(pick)
            element, more = paragraph(words), [words]
        document.text.addElement(element)
        lines += more
    return document, [lines]


def written_sheets(pick):
    document, pages = opendocument.OpenDocumentSpreadsheet(), []
    for number in range(pick.randint(1, 4)):
        element, lines = grid(pick, f"S{number}")
        document.spreadsheet.addElement(element)
        pages.append([f"S{number}", *lines])
    return document, pages


def written_slides(pick):
    is_drawing = pick.random() < 0.5
    kind = opendocument.OpenDocumentDrawing if is_drawing else opendocument.OpenDocumentPresentation
    document, pages = kind(), []
    document.masterstyles.addElement(style.MasterPage(name="M", pagelayoutname="L"))
    for _ in range(pick.randint(1, 4)):
        page = draw.Page(masterpagename="M")
        (document.drawing if is_drawing else document.presentation).addElement(page)
        pages.append(lines := [phrase(pick) for _ in range(pick.randint(1, 5))])
        for place in pick.sample(range(len(lines)), len(lines)):
            page.addElement(frame := draw.Frame(x="1cm", y=f"{place}in", width="9cm", height="9mm"))
            frame.addElement(holder := draw.TextBox())
            holder.addElement(paragraph(lines[place]))
    return document, pages


@pytest.mark.parametrize("write", [written_text, written_sheets, written_slides])
def test_what_odfpy_writes_is_read_back(read, write):
    for seed in range(12):
        document, pages = write(random.Random(seed))
        document.write(saved := io.BytesIO())
        result = read(saved.getvalue())
        found = [result.text[page.start : page.end] for page in result.pages]
        assert (found, list(result.warnings)) == (list(map("\n".join, pages)), []), seed


STYLES = (
    '<style:style style:name="old" style:family="table-cell">'
    '<style:text-properties style:text-line-through-style="solid"/></style:style>'
)
TEXTS = [
    *("a", "b c", "R&amp;D", "&#65;", "x<text:s/>y", "<text:s/>", " ", "a\nb", "a\tb", "1>0", "0"),
    *("é", "a table:number-x", "table:table >", "<text:span>s</text:span>", "x/>y", ""),
]
CELL_ATTRIBUTES = [
    *[""] * 6,
    *('table:style-name="ce1"', 'table:style-name="old"', 'office:string-value="a>b/>"'),
    *('table:number-columns-repeated="2"', "table:number-columns-repeated='3'"),
    *('table:number-columns-spanned="2"', 'table:number-rows-spanned="3"'),
    'table:formula="of:=1" office:value-type="float" office:value="0"',
    'office:value-type="float"\ntable:number-columns-repeated="2" office:value="5"',
]
ROW_ATTRIBUTES = [
    *[""] * 5,
    *(' table:style-name="ro1"', ' table:number-rows-repeated="2"', ' table:visibility="filter"'),
]
BETWEEN_ROWS = [
    *[""] * 150,
    *("\n", "<!-- <table:table> -->", "<?x <table:table> ?>", "<![CDATA[</table:table>]]>"),
]
COLUMNS = [
    *("", "", '<table:table-column/><table:table-column table:visibility="collapse"/>'),
    '<table:table-column table:default-cell-style-name="old"/>',
]


def raw_sheets(pick):
    def cell():
        attributes = f" {pick.choice(CELL_ATTRIBUTES)}".rstrip()
        if pick.random() < 0.15:
            return f"<table:table-cell{attributes}/>"
        inner = xml.p(pick.choice(TEXTS[:3] if pick.random() < 0.7 else TEXTS))
        if pick.random() < 0.02:
            inner += xml.table("Inner", row(), row())
        return f"<table:table-cell{attributes}>{inner}</table:table-cell>"

    def row():
        cells = "".join(cell() for _ in range(pick.randint(1, 3)))
        return f"<table:table-row{pick.choice(ROW_ATTRIBUTES)}>{cells}</table:table-row>"

    def sheet():
        rows = (row() + pick.choice(BETWEEN_ROWS) for _ in range(pick.randint(0, 12)))
        return xml.table("a/>b", pick.choice(COLUMNS), *rows)

    sheets = (pick.choice([sheet(), sheet(), "<table:table/>"]) for _ in range(pick.randint(1, 3)))
    return xml.flat("spreadsheet", "".join(sheets), STYLES)


def records(data):
    sent, document = [], Document(data)
    document.format = "ods"
    reader.read(document, Output(sent.append))
    return b"".join(sent)


def test_the_quick_passes_over_a_large_sheet_agree_with_the_parser(monkeypatch):
    counted = 0
    for seed in range(250):
        data = raw_sheets(random.Random(seed))
        parsed = records(data)
        with monkeypatch.context() as patch:
            patch.setattr(source, "PIECE", 1200)  # which makes it large, and cuts it often
            assert records(data) == parsed, seed
            (document := Document(data)).format = "ods"
            counted += source.survey(document).sheets is not None
    assert counted > 100
