import re

import pytest

from generators.writers.pdf import Pdf
from support import commands
from support.commands import FILES
from support.pdfs import (
    add_noise,
    add_scan,
    annotated,
    at,
    attempts,
    drawn,
    encrypted,
    texts,
    warned,
)

COLUMNS = FILES / "printed" / "columns-chromium.pdf"
TABLE = (
    "Materials\n\nMaterial\tAmount\tPrice\nLinen thread\t2 spools\t7.80\n"
    "Grey board\t4 sheets\t5.20\nBook cloth\t1 metre\t14.00"
)


def steps(text):
    return re.findall("First|Second|Third|Fourth", text)


def test_columns_are_put_in_reading_order_and_no_word_changes(read):
    plain, arranged = read(COLUMNS), read(COLUMNS, layout=True)
    assert steps(plain.text) == steps(arranged.text) == ["First", "Second", "Third", "Fourth"]
    assert sorted(arranged.text.split()) == sorted(plain.text.split())
    assert (attempts(arranged), warned(arranged)) == ([("liteparse", "ok")], [])


def test_a_table_is_rows_whatever_pages_are_asked_for(read):
    assert texts(read(COLUMNS, layout=True))[1] == TABLE
    result = read(COLUMNS, layout=True, pages="2-")
    assert (texts(result), result.page_count) == ([TABLE], 2)


def test_it_runs_within_each_engines_limits(engine):
    done = commands.run("extract", "--layout", "--layout-memory", "512m", "--json", COLUMNS)
    assert [(a["reader"], a["outcome"]) for a in done.json["attempts"]] == [("liteparse", "ok")]
    assert done.json["text"].endswith(TABLE)


@pytest.mark.parametrize("method", ["RC4_128", "AES_256"])
def test_passwords(read, method):
    data = encrypted(COLUMNS.read_bytes(), method, user_pw=" Grüße ", owner_pw="owner")
    result = read(data, layout=True, password=" Grüße ")
    assert (texts(result)[1], attempts(result)) == (TABLE, [("liteparse", "ok")])
    assert read(data, layout=True, password="wrong").reason == "encrypted"


def test_a_password_that_is_not_needed_does_no_harm(read):
    data = encrypted(COLUMNS.read_bytes(), owner_pw="owner")
    assert texts(read(data, layout=True, password="for another file"))[1] == TABLE


def test_annotations_and_warnings_are_kept(read):
    pdf = annotated(Pdf(), "<</Subtype/Text/Rect[0 0 9 9]/Contents(A remark)>>")
    add_scan(pdf)
    add_noise(pdf)
    result = read(pdf.save(), layout=True, ocr="never")
    assert (texts(result), attempts(result)) == (["Body\nA remark", "", ""], [("liteparse", "ok")])
    assert warned(result) == [("no_text_layer", (2,)), ("damaged", (3,))]


def test_right_to_left_text_stays_in_logical_order(read):
    path = FILES / "printed" / "words-chromium.pdf"
    assert "המחיר הוא 250 שקלים לשנת 2024 בלבד" in read(path, layout=True).text


def test_other_formats_are_read_as_ever(read):
    path = commands.EXAMPLES / "letter.docx"
    assert texts(read(path, layout=True)) == texts(read(path))


def test_it_gives_blocks(read):
    text = read(COLUMNS, layout=True, pages="2", to="markdown").text
    assert "# Materials\n\n| Material | Amount | Price |\n| --- | --- | --- |\n" in text


def test_an_exponent_stays_apart_from_its_number(read):
    data = drawn(at(72, 100, "Up to 10") + at(110, 96, "6", size=6))
    assert read(data, layout=True).text == "Up to 10⁶"
