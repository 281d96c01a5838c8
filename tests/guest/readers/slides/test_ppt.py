import io
import struct

import olefile

from generators.writers import compound
from generators.writers.binary import ppt_header
from support.commands import FILES

HARVEST = (FILES / "harvest.ppt").read_bytes()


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


def record(kind, *content, container=False):
    body = b"".join(content)
    return ppt_header(kind, len(body), container=container) + body


def nested(kinds, *content):
    for kind in reversed(kinds):
        content = [record(kind, *content, container=True)]
    return content[0]


def outlined(*slides):
    """Each slide is a title and a body, kept in the list of slides. An empty one has no shape."""
    listing, pages = [], []
    for number, texts in enumerate(slides):
        listing.append(record(0x3F3, struct.pack("<5I", number + 2, 0, 2, 256 + number, 0)))
        shapes = []
        for index, text in enumerate(texts):
            place = struct.pack("<I", index)
            listing.append(record(0xF9F, place))
            if text:
                listing.append(record(0xFA8, text.encode()))
                shapes.append(nested([0xF004, 0xF00D], record(0xF9E, place)))
        pages.append(nested([0x3EE, 0x40C, 0xF002, 0xF003], *shapes))
    stream, offsets = b"", []
    for part in (nested([0x3E8, 0xFF0], *listing), *pages):
        offsets.append(len(stream))
        stream += part
    edit = struct.pack("<I3xB4IH2x", 256, 3, 0, len(stream), 1, len(offsets) + 1, 1)
    stream += record(0x1772, struct.pack(f"<{len(offsets) + 1}I", len(offsets) << 20 | 1, *offsets))
    user = record(0xFF6, struct.pack("<3I2H2B2xI", 20, 0xE391C05F, len(stream), 0, 0x3F4, 3, 0, 8))
    return compound.pack(
        {"PowerPoint Document": stream + record(0xFF5, edit), "Current User": user}
    )


def test_an_outline_under_an_empty_title(read):
    result = read(outlined(("Title", "First\rSecond"), ("", "Untitled")))
    assert lines(result) == [["Title", "First", "Second"], ["Untitled"]]
    assert not result.warnings
