"""The text that a PDF page or an annotation draws."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from sandboxx_guest.readers.pdf_binding import Device, mupdf, take_bytes
from sandboxx_guest.readers.pdf_mupdf import Page

Drawing = Callable[[Any], None]  # draws something on a MuPDF device

RIGHT_TO_LEFT = re.compile("[\u05d0-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Text turned into outlines is many filled shapes; a blank page's background is one or two.
_MANY_SHAPES = 10
_LONGEST_LABEL = 100


def page_drawing(page: Page) -> Drawing:
    """The page's content without its annotations. Naming no usage shows every layer."""
    return lambda device: mupdf.pdf_run_page_contents_with_usage(
        page, device, mupdf.new_FzMatrix(), None, mupdf.new_FzCookie()
    )


def annotation_drawing(annotation: Any) -> Drawing:
    return lambda device: mupdf.pdf_run_annot(
        annotation, device, mupdf.new_FzMatrix(), mupdf.new_FzCookie()
    )


def _run(draw: Drawing, device: Any) -> None:
    draw(device)
    mupdf.fz_close_device(device)


def _mupdf_text(draw: Drawing, options: Any) -> str:
    found = mupdf.new_FzStextPage(mupdf.new_FzRect(mupdf.FzRect_Fixed_INFINITE))
    _run(draw, mupdf.fz_new_stext_device(found, options))
    buffer = mupdf.new_FzBuffer(4096)
    output = mupdf.new_FzOutput(buffer)
    mupdf.fz_print_stext_page_as_text(output, found)
    mupdf.fz_close_output(output)
    return str(take_bytes(buffer), "utf-8", "replace")


def drawn_text(draw: Drawing) -> str:
    """Lines in the order in which they are drawn, with an empty line between blocks."""
    text = _mupdf_text(draw, mupdf.new_FzStextOptions(0))
    if RIGHT_TO_LEFT.search(text):
        # MuPDF turns each word around, but leaves the words around a number in their visual order.
        from sandboxx_guest.readers.pdf_glyphs import GlyphDevice

        device = GlyphDevice()
        _run(draw, device)
        text = device.text()
    return _compose_accents(text.replace("\u00ad\n", ""))


def _compose_accents(text: str) -> str:
    """TeX draws an accent and then its letter. Those that double as punctuation are left alone."""

    def compose(found: re.Match[str]) -> str:
        mark = unicodedata.normalize("NFKD", found[1].replace("ˇ", "\u030c"))[-1]
        letter = unicodedata.normalize("NFC", found[2] + mark)
        return letter if len(letter) == 1 else found[0]

    return re.sub("([¨ˇ˘˚˝])([A-Za-z])", compose, text)


class _PictureDevice(Device):
    def __init__(self) -> None:
        super().__init__("fill_image", "fill_image_mask", "fill_path")
        self.images = 0
        self.shapes = 0

    def fill_image(self, *_: object) -> None:
        self.images += 1

    fill_image_mask = fill_image

    def fill_path(self, *_: object) -> None:
        self.shapes += 1


def is_picture(page: Page, text: str) -> bool:
    """Whether a page shows something, and none of it is text. It may have a label off its edge."""
    draw = page_drawing(page)
    if len(text) > _LONGEST_LABEL:
        return False
    if text.strip():
        bounds = mupdf.pdf_bound_page(page, mupdf.FZ_CROP_BOX)  # named, to outlive its pointer
        on_page = mupdf.new_FzStextOptions(0, mupdf.FzRect_internal(bounds))
        if _mupdf_text(draw, on_page).strip():
            return False
    device = _PictureDevice()
    _run(draw, device)
    return device.images > 0 or device.shapes >= _MANY_SHAPES
