import io

import olefile

from support.commands import FILES
from support.decks import ppt_samples

HARVEST = (FILES / "harvest.ppt").read_bytes()
OUTLINED, STYLED = ppt_samples()


def lines(result):
    return [result.text[page.start : page.end].split("\n") for page in result.pages]


def test_groups_fields_master_footer_notes_and_comments(read):
    result = read(HARVEST)
    assert (result.format, result.page_count, list(result.warnings)) == ("ppt", 2, [])
    assert lines(result)[0] == [
        *("Harvest", "Übung in a group", "2 * 3 on slide 1", "Orchard cooperative"),
        *("Autumn meeting", "Speak slowly", "Beside the notes", "Author: Count again"),
    ]


def test_tables_are_rows_and_appear_once(read):
    (slide,) = lines(read(HARVEST, pages="2"))
    assert sorted(slide) == [
        *("\tTwo lines\tLast", "Below the table", "Fruit\tKind\tCrates", "Merged\t\tThird"),
        *("Orchard cooperative", "Pear\t\t12"),
    ]


def test_broken_chain_of_edits_keeps_the_slides_and_says_so(read):
    data = io.BytesIO(HARVEST)
    with olefile.OleFileIO(data, write_mode=True) as ole:
        user = ole.openstream("Current User").read()
        ole.write_stream("Current User", user[:16] + bytes(4) + user[20:])
        result = read(data.getvalue())
    assert "Übung in a group" in result.text
    assert {w.code for w in result.warnings} >= {"damaged"}


def test_next_reader_gives_one_page_and_says_so(read):
    result = read(HARVEST, reader="anydoc")
    assert (result.page_count, [w.code for w in result.warnings]) == (1, ["damaged"])
    assert all(words in result.text for words in ("Harvest", "Speak slowly", "Below the table"))


def test_slides_with_no_text_are_counted_and_keep_their_comments(read):
    data = io.BytesIO(HARVEST)
    with olefile.OleFileIO(data, write_mode=True) as ole:
        stream = ole.openstream("PowerPoint Document").read()
        for text_record in (b"\0\0\xa0\x0f", b"\0\0\xa8\x0f", b"\0\0\x9f\x0f"):
            stream = stream.replace(text_record, b"\0\0\xff\x7f")
        ole.write_stream("PowerPoint Document", stream.replace(b"\xd9\x0f", b"\xff\x7f"))
        result = read(data.getvalue())
    assert (result.page_count, result.text, list(result.warnings)) == (2, "Author: Count again", [])


def test_an_outline_under_an_empty_title(read):
    result = read(OUTLINED)
    assert lines(result) == [["Title", "First", "Second"], ["Untitled"]]
    assert not result.warnings


def test_title_lists_links_and_runs_in_reading_order(read):
    result = read(STYLED, to="markdown", pages="1")
    assert result.text.split("\n\n") == [
        "# Title",
        "3. one\n   - inner\n4. two",
        "😀 10⁶ \\[-old-\\] [site](https://example.org/)",
    ]
    assert not result.warnings


def test_hidden_slides_and_shapes_are_read_and_told(read):
    result = read(STYLED, pages="2")
    assert result.text == "unseen\nbeyond"
    assert {(w.code, w.message, *w.pages) for w in result.warnings} == {
        ("hidden_text", "a slide is hidden", 2),
        ("hidden_text", "a shape with text is hidden", 2),
        ("hidden_text", "a shape with text lies outside its slide", 2),
    }


def test_a_merged_cell_is_a_span(read):
    assert '<th colspan="2">Merged' in read(HARVEST, to="html").text
