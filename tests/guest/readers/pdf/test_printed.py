"""Files as real programs write them."""

import pytest

from support.commands import EXAMPLES, FILES

PRINTED = FILES / "printed"
LINES = [
    "Rechnung",
    "Übung macht den Meister, auch im Büro.",
    "A difficult office finds a fluffy waffle.",
    "המחיר הוא 250 שקלים לשנת 2024 בלבד",
    "السعر هو 375 دينارا في عام 2025 فقط",
    "Hệ thống sử dụng chữ số.",
]


@pytest.mark.parametrize(
    "name", ["chromium.pdf", "libreoffice.pdf", "libreoffice.docx", "libreoffice.odt"]
)
def test_whole_words_plain_letters_and_logical_order(read, name):
    result = read(PRINTED / f"words-{name}")
    assert [line for line in result.text.splitlines() if line] == LINES
    assert not result.warnings


@pytest.mark.parametrize("name", ["chromium.pdf", "libreoffice.pdf"])
def test_the_next_reader_gives_whole_words_too(read, name):
    words = read(PRINTED / f"words-{name}", reader="pdf_oxide").text.split()
    assert {"Rechnung", "Übung", "difficult", "office"} <= set(words)


@pytest.mark.parametrize(
    ("name", "pages", "phrase"),
    [
        ("invoice.pdf", 2, "Rechnung 2041"),
        ("letter.docx", 1, "Saturday\tFolding and sewing"),
        ("budget.xlsx", 2, "Paper\t512.00\t25.6%"),
        ("slides.pptx", 2, "Pass a finished book around."),
        ("notes.odt", 1, "Linen thread\t12 spools"),
    ],
)
def test_examples(read, name, pages, phrase):
    result = read(EXAMPLES / name)
    assert (result.format, result.page_count, result.warnings) == (name.split(".")[1], pages, ())
    assert result.text.count(phrase) == 1
