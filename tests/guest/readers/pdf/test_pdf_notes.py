"""What a PDF holds beside its pages: annotations, forms and bookmarks."""

import pytest

from generators.writers.pdf import FONT, Pdf, show
from support.pdfs import annotated, at, of_pages, texts, utf16, warned

RECT = "/Rect[72 72 272 112]"
both_readers = pytest.mark.parametrize("reader", ["pymupdf", "pdf_oxide"])


def note(kind, entries):
    return f"<</Type/Annot/Subtype/{kind}{RECT}{entries}>>"


def lines(result):
    assert (result.status, result.warnings) == ("ok", ())
    return [line for line in result.text.splitlines() if line]


def appearance(pdf, text):
    form = f"/Subtype/Form/BBox[0 0 200 40]/Resources<</Font<</F1 {FONT}>>>>"
    return f"/AP<</N {pdf.stream(show(text, height=10), form)}>>"


def test_annotations_are_given_once_each(read):
    pdf = Pdf()
    comment = pdf.add(note("Text", f"/Contents{utf16('Grüße aus Köln')}"))
    annotated(
        pdf,
        comment,
        pdf.add(note("Popup", f"/Parent {comment}/Contents{utf16('Grüße aus Köln')}")),
        note("Highlight", "/Contents(Written inline)"),
        pdf.add(note("FreeText", "/Contents(Typed on top)" + appearance(pdf, "Typed on top"))),
        pdf.add(note("Text", "/RC(<body><p>Rich &amp; <b>bold</b></p></body>)")),
        pdf.add(note("Stamp", appearance(pdf, "Approved"))),
        pdf.add(note("Link", "/Contents(Describes a link)")),
    )
    expected = ["Grüße aus Köln", "Written inline", "Typed on top", "Rich & bold", "Approved"]
    assert lines(read(pdf.save())) == ["Body", *expected]


def test_the_next_reader_gives_comments(read):
    pdf = Pdf()
    annotated(pdf, pdf.add(note("Text", "/Contents(A remark)")))
    assert lines(read(pdf.save(), reader="pdf_oxide")) == ["Body", "A remark"]


def test_form_values_have_their_labels(read):
    pdf = Pdf()
    shared = pdf.upcoming()
    pdf.add(f"<</FT/Tx/T(Town)/V(Leeds)/Kids[{pdf.upcoming(1)} {pdf.upcoming(2)}]>>")
    twins = [pdf.add(note("Widget", f"/Parent {shared}")) for _ in range(2)]
    widgets = [
        pdf.add(note("Widget", entries))
        for entries in (
            "/FT/Tx/T(f1)/TU(Order number:)/V(A-17)" + appearance(pdf, "A-17"),
            "/FT/Tx/T(Empty)",
            "/FT/Tx/T(PIN)/Ff 8192/V(1234)",
            "/FT/Btn/T(Express)/V/Yes",
            "/FT/Btn/T(Gift)/V/Off",
            "/FT/Ch/T(Colours)/Opt[[(r)(Red)][(g)(Green)][(b)(Blue)]]/V[(r)(b)]",
        )
    ]
    unplaced = pdf.add("<</FT/Tx/T(Batch)/V(42)>>")
    annotated(pdf, *twins, *widgets)
    data = pdf.save(f"/AcroForm<</Fields[{shared} {' '.join(widgets)} {unplaced}]>>")
    assert lines(read(data)) == [
        "Body",
        "Town: Leeds",
        "Order number: A-17",
        "Express: Yes",
        "Colours: Red, Blue",
        "Batch: 42",
    ]


def with_xfa(xml):
    pdf = of_pages("Please wait")
    return pdf.save(f"/AcroForm<</Fields[]/XFA {pdf.stream(xml)}>>")


def test_an_xfa_form_gives_its_wording_and_values(read):
    data = with_xfa(
        '<xdp xmlns:d="http://www.xfa.org/schema/xfa-data/1.0/">'
        "<template><draw><value><text>Where do you live?</text></value></draw></template>"
        "<d:datasets><d:data><form><town>Leeds</town><street/></form></d:data></d:datasets></xdp>"
    )
    assert lines(read(data)) == ["Please wait", "Where do you live?", "town: Leeds"]


def test_a_broken_xfa_form_costs_no_page(read):
    result = read(with_xfa("no XML at all"))
    assert (texts(result), warned(result)) == (["Please wait"], [("damaged", (1,))])


@both_readers
def test_bookmarks_follow_their_pages_unless_they_repeat_them(read, reader):
    pdf = of_pages("Preface", "Body")
    first, second = (f"/Dest[{page}/Fit]" for page in pdf.kids)
    root, one, two, inner = map(pdf.upcoming, range(4))
    pdf.add(f"<</Type/Outlines/First {one}/Last {two}>>")
    pdf.add(f"<</Title(Preface){first}/Parent {root}/Next {two}>>")
    pdf.add(f"<</Title(Part one){second}/Parent {root}/Prev {one}/First {inner}/Last {inner}>>")
    pdf.add(f"<</Title{utf16('Überblick')}{second}/Parent {two}>>")
    data = pdf.save(f"/Outlines {root}")
    assert lines(read(data, reader=reader)) == ["Preface", "Body", "Part one", "Überblick"]
    assert lines(read(data, reader=reader, pages="1")) == ["Preface"]


def form(printed, *widgets):
    """Each widget is its left, its top, its width and its entries."""
    pdf = Pdf()
    fields = " ".join(
        pdf.add(f"<</Subtype/Widget/Rect[{x} {778 - y} {x + width} {792 - y}]{entries}>>")
        for x, y, width, entries in widgets
    )
    pdf.page(pdf.stream(printed), entries=f"/Annots[{fields}]")
    return pdf.save(f"/AcroForm<</Fields[{fields}]>>")


def test_a_value_stands_beside_its_printed_label(read):
    data = form(
        at(72, 100, "Boat")
        + at(72, 130, "From: ______________ To: _________")
        + at(72, 200, "End"),
        (150, 90, 200, "/FT/Tx/T(f1)/V(Kestrel)"),
        (102, 120, 74, "/FT/Tx/T(f2)/V(Hull)"),
        (197, 120, 60, "/FT/Tx/T(f3)/V(Goole)"),
    )
    words = [line.replace("_", " ").split() for line in lines(read(data))]
    assert words == [["Boat", "Kestrel"], ["From:", "Hull", "To:", "Goole"], ["End"]]


def test_a_box_shows_whether_it_is_ticked(read):
    choice = "/FT/Btn/Ff 49152/T(Post)/V/1/Opt[(Air)(Sea)]"
    boxes = (72, 90, 12, choice + "/AS/Off"), (72, 110, 12, choice + "/AS/1")
    assert lines(read(form(at(90, 100, "Air") + at(90, 120, "Sea"), *boxes))) == ["☐ Air", "☒ Sea"]
    assert lines(read(form(at(90, 500, "Far off"), *boxes))) == ["Far off", "Post: Sea"]
