"""Large but ordinary documents, which must be read.

Page N of a PDF or docx holds "Page N of TOTAL", slide N "Slide N of TOTAL", and row N of a sheet
(below one row of headings) starts with "Row N".
"""

import datetime
import random
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from generators.registry import DOCUMENTS
from generators.writers import archive, odf, ooxml
from generators.writers.pdf import Pdf

_SUBJECTS = [
    "The board",
    "Our supplier",
    "The audit committee",
    "Each regional office",
    "The project team",
    "A new tenant",
    "The harbour authority",
    "Customer support",
    "The laboratory",
    "An outside contractor",
    "The city council",
]
_VERBS = [
    "approved",
    "reviewed",
    "postponed",
    "questioned",
    "published",
    "revised",
    "measured",
    "rejected",
    "financed",
    "delivered",
    "summarised",
    "inspected",
    "extended",
]
_OBJECTS = [
    "the annual budget",
    "a maintenance contract",
    "the quarterly forecast",
    "two safety reports",
    "the warehouse lease",
    "a training programme",
    "the insurance claim",
    "several freight invoices",
    "the migration plan",
    "a survey of households",
    "the water samples",
    "its pension scheme",
]
_CLAUSES = [
    "after a long discussion",
    "before the winter season",
    "despite rising energy prices",
    "without delay",
    "at the request of the lenders",
    "in line with last year's figures",
    "as the agreement requires",
    "because demand had fallen",
    "once the permits arrived",
    "to shorten waiting times",
]
_CITIES = ["Lisbon", "Nairobi", "Osaka", "Zürich", "Toronto", "São Paulo", "Kraków", "Melbourne"]
_PRODUCTS = ["Copper pipe", "Safety gloves", "Printer paper", "Steel bracket", "Desk lamp"]
_STATES = ["Delivered", "In transit", "Returned", "Awaiting payment"]
_HEADINGS = [
    "Order",
    "Date",
    "City",
    "Product",
    "Status",
    "Quantity",
    "Price",
    "Total",
    "Discount",
    "Note",
]
_SHEET_EPOCH = datetime.date(1899, 12, 30)


def _sentence(rng: random.Random) -> str:
    words = " ".join(rng.choice(part) for part in (_SUBJECTS, _VERBS, _OBJECTS, _CLAUSES))
    return words + (
        f", at a cost of {rng.randrange(10**6):,} euros." if rng.random() < 0.3 else "."
    )


def _paragraphs(rng: random.Random) -> list[str]:
    """A page of prose: about 400 words."""
    return [" ".join(_sentence(rng) for _ in range(rng.randint(3, 6))) for _ in range(7)]


def pdf(pages: int) -> bytes:
    rng, file = random.Random(1), Pdf()
    for number in range(1, pages + 1):
        lines = [f"Page {number} of {pages}"]
        for paragraph in _paragraphs(rng):
            lines += ["", *textwrap.wrap(paragraph, 95, break_on_hyphens=False)]
        shown = "".join(f"({line}) Tj T*\n" for line in lines)
        file.page(file.stream(f"BT /F1 10 Tf 12 TL 72 740 Td\n{shown}ET"))
    return file.save()


def _word_page(rng: random.Random, number: int, pages: int) -> Iterator[str]:
    yield (
        "<w:p><w:pPr><w:pageBreakBefore/></w:pPr><w:r><w:rPr><w:b/></w:rPr>"
        f"<w:t>Page {number} of {pages}</w:t></w:r></w:p>"
    )
    for paragraph in _paragraphs(rng):
        first, _, rest = paragraph.partition(".")
        yield (
            f'<w:p><w:pPr><w:spacing w:after="120"/></w:pPr><w:r><w:rPr><w:i/></w:rPr><w:t>{first}.'
            f'</w:t></w:r><w:r><w:t xml:space="preserve">{rest}</w:t></w:r></w:p>'
        )
    if number % 5 == 0:
        yield "<w:tbl><w:tblPr/><w:tblGrid>" + '<w:gridCol w:w="3000"/>' * 3 + "</w:tblGrid>"
        for city in rng.sample(_CITIES, 4):
            cells = city, rng.choice(_PRODUCTS), str(rng.randrange(1000))
            yield f"<w:tr>{''.join(f'<w:tc>{ooxml.paragraph(c)}</w:tc>' for c in cells)}</w:tr>"
        yield "</w:tbl><w:p/>"


def docx(pages: int) -> bytes:
    rng = random.Random(2)
    body = "".join(xml for n in range(1, pages + 1) for xml in _word_page(rng, n, pages))
    return archive.pack(ooxml.docx([body]))


def pptx(slides: int) -> bytes:
    rng = random.Random(3)

    def slide(number: int) -> list[str]:
        points = [_sentence(rng) for _ in range(rng.randint(3, 7))]
        title = ooxml.shape(f"Slide {number} of {slides}")
        return [title, ooxml.shape(*points, top=1_500_000, number=3)]

    return archive.pack(ooxml.pptx([slide(n) for n in range(1, slides + 1)]))


class _Order(NamedTuple):
    number: int
    day: int  # from the spreadsheets' epoch
    city: str
    product: str
    state: str
    quantity: int
    price: float
    total: float
    discount: int  # in percent
    note: str


def _sheet_rows(rows: int, render: Callable[[_Order], str]) -> Iterator[str]:
    """The rows' XML, some thousands at a time."""
    rng = random.Random(4)
    for start in range(1, rows + 1, 5000):
        numbers = range(start, min(start + 5000, rows + 1))
        pick = partial(rng.choices, k=len(numbers))
        quantities, cents = pick(range(1, 500)), pick(range(100, 90_000))
        columns = (
            numbers,
            pick(range(44_000, 46_000)),
            *map(pick, (_CITIES, _PRODUCTS, _STATES)),
            quantities,
            [price / 100 for price in cents],
            [price * quantity / 100 for price, quantity in zip(cents, quantities, strict=True)],
            pick(range(30)),
            pick(_CLAUSES),
        )
        yield "".join(map(render, map(_Order._make, zip(*columns, strict=True))))


def xlsx(rows: int) -> bytes:
    """Ten columns of text, dates and formatted numbers."""
    strings = [*_HEADINGS, *_CITIES, *_PRODUCTS, *_STATES, *_CLAUSES]
    index = {text: number for number, text in enumerate(strings)}

    def render(order: _Order) -> str:
        r = str(order.number + 1)
        return (
            f'<row r="{r}"><c r="A{r}" t="s"><v>{len(strings) + order.number - 1}</v></c>'
            f'<c r="B{r}" s="1"><v>{order.day}</v></c>'
            f'<c r="C{r}" t="s"><v>{index[order.city]}</v></c>'
            f'<c r="D{r}" t="s"><v>{index[order.product]}</v></c>'
            f'<c r="E{r}" t="s"><v>{index[order.state]}</v></c>'
            f'<c r="F{r}"><v>{order.quantity}</v></c>'
            f'<c r="G{r}" s="2"><v>{order.price}</v></c>'
            f'<c r="H{r}" s="2"><v>{order.total}</v></c>'
            f'<c r="I{r}" s="3"><v>{order.discount / 100}</v></c>'
            f'<c r="J{r}" t="s"><v>{index[order.note]}</v></c></row>'
        )

    headings = "".join(f'<c r="{c}1" t="s"><v>{n}</v></c>' for n, c in enumerate("ABCDEFGHIJ"))
    body = [f'<row r="1">{headings}</row>', *_sheet_rows(rows, render)]
    names = [f"Row {number}" for number in range(1, rows + 1)]
    return archive.pack(ooxml.xlsx(body, [*strings, *names], dimension=f"A1:J{rows + 1}"))


def _odf_row(order: _Order) -> str:
    def number(shown: str, value: float, kind: str = "float") -> str:
        return odf.cell(shown, f'office:value-type="{kind}" office:value="{value}"')

    date = str(_SHEET_EPOCH + datetime.timedelta(order.day))
    cells = (
        odf.cell(f"Row {order.number}"),
        odf.cell(date, f'office:value-type="date" office:date-value="{date}"'),
        *map(odf.cell, (order.city, order.product, order.state)),
        number(str(order.quantity), order.quantity),
        number(f"{order.price:,.2f}", order.price),
        number(f"{order.total:,.2f}", order.total),
        number(f"{order.discount}%", order.discount / 100, "percentage"),
        odf.cell(order.note),
    )
    return odf.row("".join(cells))


def ods(rows: int, *, padded: bool = False) -> bytes:
    """The orders of `xlsx`. LibreOffice pads a sheet with formatted columns to the grid's end."""
    body = [odf.row("".join(map(odf.cell, _HEADINGS))), *_sheet_rows(rows, _odf_row)]
    if padded:
        body.append(odf.empty_rows(1_048_575 - rows, 16_384))
    return odf.zipped("spreadsheet", odf.sheet(*body))


DOCUMENTS.update(
    {
        "ordinary-300-pages.pdf": partial(pdf, 300),
        "ordinary-3000-pages.pdf": partial(pdf, 3000),
        "ordinary-1000-pages.docx": partial(docx, 1000),
        "ordinary-500-slides.pptx": partial(pptx, 500),
        "ordinary-200000-rows.xlsx": partial(xlsx, 200_000),
        "ordinary-200000-rows.ods": partial(ods, 200_000),
        "ordinary-empty-rows.ods": partial(ods, 100, padded=True),
    }
)
