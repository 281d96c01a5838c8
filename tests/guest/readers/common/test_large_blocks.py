"""One block may hold most of a document, which must cost neither quadratic time nor a word."""

import pytest

from support import docx_builder as docx
from support import odf_builder as odf

COUNT = 100_000


def odf_cell(content):
    return odf.table("t", odf.row(f"<table:table-cell>{content}</table:table-cell>"))


def odf_note(content):
    return f"<text:note><text:note-body>{content}</text:note-body></text:note>"


def docx_with_a_long_cell():
    paragraph = docx.p(docx.tag("pPr", docx.tag("jc", val="left")), "word")
    return docx.docx(docx.table(docx.row(docx.cell(paragraph * COUNT))) + docx.p("end"))


def odt_with_many_notes_in_a_cell():
    noted = odf.p("word" + odf_note(odf.p("word")))
    return odf.flat("text", odf_cell(noted * (COUNT // 2)) + odf.p("end"))


def odt_with_a_long_note():
    return odf.flat("text", odf.p(odf_note(odf.p("word") * COUNT)) + odf.p("end"))


def ods_with_a_long_text_box():
    box = f"<draw:frame><draw:text-box>{odf.p('word') * COUNT}</draw:text-box></draw:frame>"
    sheet = odf.table("t", f"<table:shapes>{box}</table:shapes>", odf.row("end"))
    return odf.flat("spreadsheet", sheet)


@pytest.mark.parametrize(
    "make",
    [
        docx_with_a_long_cell,
        odt_with_many_notes_in_a_cell,
        odt_with_a_long_note,
        ods_with_a_long_text_box,
    ],
)
def test_it_is_read_whole_at_the_first_attempt(read, make):
    result = read(make())
    assert [attempt.outcome for attempt in result.attempts] == ["ok"]
    assert (result.text.count("word"), result.text.count("end")) == (COUNT, 1)
