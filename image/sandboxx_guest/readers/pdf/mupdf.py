"""MuPDF's objects, and what MuPDF logs."""

import re
from collections.abc import Iterator
from typing import Any

from sandboxx_guest.readers.pdf.binding import listen, mupdf, take_bytes
from sandboxx_guest.readers.pdf.memory import allocation_failed, forget_failures
from sandboxx_guest.readers.pdf.structure.line import Box

mupdf.fz_disable_icc()  # text needs no colour profile parsed

# The binding has no types. These name what is passed around.
Pdf = Any
Page = Any
Object = Any

# What MuPDF says when it goes on without some of a page's content. Trouble with a colour or with
# the shape of a glyph is left out, as it costs no text.
_LOSS = (
    r"(?i)premature end|zlib|read error|not a stream|cannot (load|find) (object|xobject|page)"
    r"|syntax error(?!.*(icc|colou?r))|unknown keyword|too many|unknown filter"
    r"|non-page object|stack overflow|in (lzw|ahxd|a85d)"
)


class Log:
    """MuPDF carries on after most errors, failed allocations among them, and only logs them."""

    def __init__(self) -> None:
        self._lost = False
        self._starved = False
        forget_failures()
        listen(self._hear)

    def _hear(self, message: str) -> None:
        self._starved = self._starved or allocation_failed()
        self._lost = self._lost or bool(re.search(_LOSS, message))

    def lost_content(self) -> bool:
        """Whether content was lost since the last call. Raises MemoryError if memory ran out."""
        mupdf.fz_flush_warnings()  # or a warning like the last one would only be counted
        if self._starved:
            raise MemoryError
        lost, self._lost = self._lost, False
        return lost


def get(dictionary: Object, path: str) -> Object:
    """The value at a path of keys such as "Root/AcroForm"; a null object if there is none."""
    return mupdf.pdf_dict_getp(dictionary, path)


def items(array: Object) -> Iterator[Object]:
    return (mupdf.pdf_array_get(array, index) for index in range(mupdf.pdf_array_len(array)))


def stream_bytes(stream: Object) -> bytes:
    return take_bytes(mupdf.pdf_load_stream(stream))


def text_of(value: Object) -> str:
    """A name, a text string or a text stream, with its line breaks as newlines."""
    if mupdf.pdf_is_name(value):
        text: str = mupdf.pdf_to_name(value)
    elif mupdf.pdf_is_stream(value):
        text = mupdf.pdf_load_stream_or_string_as_utf8(value)
    else:
        text = mupdf.pdf_to_text_string(value)
    return "\n".join(text.splitlines()).strip()


def stream_pieces(stream: Object) -> Iterator[bytes]:
    """For a stream that may be too large to hold."""
    opened, piece = mupdf.pdf_open_stream(stream), bytearray(1 << 16)
    while size := mupdf.fz_read(opened, mupdf.python_mutable_buffer_data(piece), len(piece)):
        yield bytes(piece[:size])


def page_box(page: Page) -> Box:
    """As it is displayed: cropped, turned, and measured from the top left."""
    box = mupdf.pdf_bound_page(page, mupdf.FZ_CROP_BOX)
    return box.x0, box.y0, box.x1, box.y1


def transformed(box: Box, matrix: Object) -> Box:
    a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f
    corners = [(x, y) for x in box[::2] for y in box[1::2]]
    xs, ys = [x * a + y * c + e for x, y in corners], [x * b + y * d + f for x, y in corners]
    return min(xs), min(ys), max(xs), max(ys)


def grey_bytes(pixmap: Object) -> bytes:
    size = mupdf.fz_pixmap_width(pixmap) * mupdf.fz_pixmap_height(pixmap)
    return bytes(mupdf.python_memoryview_from_memory(mupdf.fz_pixmap_samples(pixmap), size, 0))
