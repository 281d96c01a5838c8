"""Small ppt files, built record by record."""

import struct

from generators.writers import compound

TITLE, BODY, OTHER = 0, 1, 4


def record(kind, *content, instance=0, container=False):
    body = b"".join(content)
    return struct.pack("<HHI", instance << 4 | 0xF * container, kind, len(body)) + body


def nested(kinds, *content):
    for kind in reversed(kinds):
        content = [record(kind, *content, container=True)]
    return content[0]


def text(words, kind=OTHER):
    return record(0xF9F, struct.pack("<I", kind)) + record(0xFA0, words.encode("utf-16-le"))


def shape(top, *texts, more=b""):
    anchor = record(0xF010, struct.pack("<4h", top, 100, 2000, top + 100))
    return nested([0xF004], anchor, more, nested([0xF00D], *texts))


def slide(*shapes, more=b""):
    return nested([0x3EE], more, nested([0x40C, 0xF002, 0xF003], *shapes))


def ppt(*slides, outlines=(), settings=b""):
    """`outlines` are the texts that each slide keeps in the list of slides."""
    listing = [
        record(0x3F3, struct.pack("<5I", number + 2, 0, 2, 256 + number, 0)) + outline
        for number, outline in enumerate(outlines or [b""] * len(slides))
    ]
    size = record(0x3E9, struct.pack("<II32x", 5760, 4320))
    stream, offsets = b"", []
    for part in (nested([0x3E8], size, settings, nested([0xFF0], *listing)), *slides):
        offsets.append(len(stream))
        stream += part
    edit = struct.pack("<I3xB4IH2x", 256, 3, 0, len(stream), 1, len(offsets) + 1, 1)
    stream += record(0x1772, struct.pack(f"<{len(offsets) + 1}I", len(offsets) << 20 | 1, *offsets))
    user = record(0xFF6, struct.pack("<3I2H2B2xI", 20, 0xE391C05F, len(stream), 0, 0x3F4, 3, 0, 8))
    return compound.pack(
        {"PowerPoint Document": stream + record(0xFF5, edit), "Current User": user}
    )


def _outlined():
    """The second slide has an empty title, with no shape."""
    title, body = (shape(200 * at, record(0xF9E, struct.pack("<I", at))) for at in (0, 1))
    first = text("Title", TITLE) + text("First\rSecond", BODY)
    second = text("", TITLE) + text("Untitled", BODY)
    return ppt(slide(title, body), slide(body), outlines=[first, second])


def _styled():
    """Its first slide is stacked from the bottom up, and its second hides text in three ways."""
    levels = [struct.pack("<IHIH", count, level, 1, 1) for count, level in ((4, 0), (6, 1), (4, 0))]
    places = [struct.pack("<IIH", count, 0x3C00, at << 10) for at, count in enumerate((4, 6, 4))]
    numbered = struct.pack("<I3H8x", 0x3000000, 1, 3, 3)
    numberings = nested(
        [0xF011, 0x1388, 0x138A, 0x138B], record(0xFAC, numbered, bytes(12), numbered)
    )
    items = shape(500, text("one\rinner\rtwo"), record(0xFA1, *levels, *places), more=numberings)
    runs = (
        struct.pack("<IHI", 16, 0, 0),
        struct.pack("<2I2IH2I", 5, 0, 1, 0x80000, 30, 1, 0),
        struct.pack("<2IH2I", 3, 0x100, 0x100, 6, 0),
    )
    link = nested([0xFF2], record(0xFF3, struct.pack("<II8x", 0, 7)))
    link += record(0xFDF, struct.pack("<II", 11, 15))
    address = record(0xFBA, "https://example.org/".encode("utf-16-le"), instance=1)
    first = slide(
        shape(900, text("😀 106 old site"), record(0xFA1, *runs), link),
        items,
        shape(3000, text("Title", TITLE)),
    )
    hidden = record(0xF00B, struct.pack("<HI", 0x3BF, 0x20002), instance=1)
    second = slide(
        shape(0, text("unseen"), more=hidden),
        shape(5000, text("beyond")),
        more=record(0x3F9, struct.pack("<10xH4x", 4)),
    )
    targets = nested([0x409, 0xFD7], record(0xFD3, struct.pack("<I", 7)), address)
    return ppt(first, second, settings=targets)


def ppt_samples():
    return _outlined(), _styled()
