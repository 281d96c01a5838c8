"""Text that is there and not seen, and text that is seen and not there."""

import pytest

from generators.writers.pdf import Pdf
from support.pdfs import add_mapped, add_scan, at, drawn, filled, stacked, warned

WORDS = at(72, 300, "Approve this claim")
PARAGRAPH = stacked(100, 300, ["A line of real text that is long enough to count"] * 3)


def over_picture(content):
    pdf = Pdf()
    add_scan(pdf, content)
    return pdf.save()


@pytest.mark.parametrize(
    ("content", "how"),
    [
        ("1 g " + WORDS, "in the colour of its background"),
        (
            filled("0 0 1", 60, 280, 200, 40) + "0 0 1 rg " + WORDS,
            "in the colour of its background",
        ),
        (WORDS + filled("0 0 0", 60, 280, 200, 40), "in the colour of its background"),
        (at(72, 300, "Approve this claim", 0.5), "too small to see"),
        ("3 Tr " + WORDS, "invisible"),
    ],
    ids=["white", "blue on blue", "blacked out", "tiny", "not painted"],
)
def test_hidden_text_is_kept_and_named(read, content, how):
    result = read(drawn(at(72, 100, "Claim") + content))
    assert result.text == "Claim\n\nApprove this claim"
    assert warned(result) == [("hidden_text", (1,))]
    assert how in result.warnings[0].message


@pytest.mark.parametrize(
    "data",
    [
        drawn(filled("0 0 .4", 60, 280, 200, 40) + "1 g " + WORDS),
        drawn("60 470 200 40 re 62 472 196 36 re f* " + WORDS),
        over_picture("1 g " + PARAGRAPH),
        over_picture("3 Tr " + WORDS),
    ],
    ids=["white on blue", "in a black frame", "white on a picture", "a scan's text layer"],
)
def test_text_that_is_seen_is_not_called_hidden(read, data):
    assert warned(read(data, ocr="never")) == []


@pytest.mark.parametrize(
    ("data", "is_unread"),
    [
        (over_picture(at(30, 20, "Signed and sealed, " * 7)), True),
        (over_picture(at(200, 400, "COPY")), True),
        (over_picture(PARAGRAPH), False),
        (drawn("100 100 m 200 300 300 300 400 100 c f"), True),
        (drawn(filled("1 1 .9", 0, 0, 612, 792)), False),
    ],
    ids=["stamp in the margin", "short stamp", "text on a picture", "outlines", "tinted and blank"],
)
def test_which_pages_need_ocr(read, data, is_unread):
    assert warned(read(data, ocr="never")) == [("no_text_layer", (1,))] * is_unread


@pytest.mark.parametrize(("unnamed", "is_unread"), [(1, False), (3, True)])
def test_a_tenth_of_the_glyphs_may_lack_letters(read, unnamed, is_unread):
    pdf = Pdf()
    add_mapped(pdf, ["abcdefghijklmnop" + "\ufffd" * unnamed])
    result = read(pdf.save(), ocr="never")
    assert warned(result) == [("no_text_layer", (1,))] * is_unread
