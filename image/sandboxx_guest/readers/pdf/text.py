"""The text that a PDF page or an annotation draws."""

import re
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sandboxx_guest.readers.pdf.binding import mupdf, take_bytes
from sandboxx_guest.readers.pdf.mupdf import Page

if TYPE_CHECKING:
    from sandboxx_guest.readers.pdf.glyphs import GlyphDevice

Drawing = Callable[[Any], None]  # draws something on a MuPDF device

# Beyond the European alphabets, and no punctuation or symbol. This spares most pages the rest.
_FAR_CHARACTER = re.compile("[^\x00-\u05cf\u2000-\u2bff]")
# Those that put spaces between words: India's, Georgian, Ethiopic, Vietnamese, old Greek, Hangul.
_FAR_LETTER = "[\u0900-\u0dff\u10a0-\u137f\u1e00-\u1fff\uac00-\ud7a3]"
_LONGEST_WORD = 15  # on a page's average
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_REPEATED = re.compile(r"(?m)^(.{3,}+)\n++\1|\b(\w{3,}+)\n\2\b")
_LONGEST_TO_SEARCH = 8000  # the search for overprinted glyphs takes quadratic time


def page_drawing(page: Page) -> Drawing:
    """The page's content without its annotations. Naming no usage shows every layer."""
    return lambda device: mupdf.pdf_run_page_contents_with_usage(
        page, device, mupdf.new_FzMatrix(), None, mupdf.new_FzCookie()
    )


def annotation_drawing(annotation: Any) -> Drawing:
    return lambda device: mupdf.pdf_run_annot(
        annotation, device, mupdf.new_FzMatrix(), mupdf.new_FzCookie()
    )


def run(draw: Drawing, device: Any) -> None:
    draw(device)
    mupdf.fz_close_device(device)


def _mupdf_text(draw: Drawing, options: Any) -> str:
    found = mupdf.new_FzStextPage(mupdf.new_FzRect(mupdf.FzRect_Fixed_INFINITE))
    run(draw, mupdf.fz_new_stext_device(found, options))
    buffer = mupdf.new_FzBuffer(4096)
    output = mupdf.new_FzOutput(buffer)
    mupdf.fz_print_stext_page_as_text(output, found)
    mupdf.fz_close_output(output)
    return str(take_bytes(buffer), "utf-8", "replace")


def drawn_text(draw: Drawing) -> str:
    """Lines in the order in which they are drawn, with an empty line between blocks."""
    text = _mupdf_text(draw, mupdf.new_FzStextOptions(0))
    if len(text) < _LONGEST_TO_SEARCH and _REPEATED.search(text):
        # Text is drawn twice to look bold or cast a shadow. Only with this does MuPDF look for it.
        single = _mupdf_text(draw, mupdf.new_FzStextOptions(mupdf.FZ_STEXT_COLLECT_STYLES))
        if set(single.split()) == set(text.split()):  # it can take a ligature's letter for a double
            text = single
    glyphs = None
    if _needs_glyphs(text):
        glyphs = _glyphs(draw)
        text = glyphs.text()
    if accented := _accented_letters(text):
        stacked = (glyphs or _glyphs(draw)).stacked_pairs()
        for pair in sorted(accented.keys() & stacked):
            text = text.replace(pair, accented[pair])
    return text.replace("\u00ad\n", "")


def _needs_glyphs(text: str) -> bool:
    if not _FAR_CHARACTER.search(text):
        return False
    # MuPDF turns each word around, but leaves the words around a number in their visual order.
    if has_right_to_left(text):
        return True
    # After these letters it takes no gap for a space, and TeX, for one, draws nothing but gaps.
    spaces = re.findall(_FAR_LETTER + "( ?)", text)
    return spaces.count(" ") * _LONGEST_WORD < len(spaces)


def has_right_to_left(text: str) -> bool:
    return bool(re.search("[\u05d0-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]", text))


def _glyphs(draw: Drawing) -> "GlyphDevice":
    from sandboxx_guest.readers.pdf.glyphs import GlyphDevice

    device = GlyphDevice()
    run(draw, device)
    return device


def _accented_letters(text: str) -> dict[str, str]:
    """The letter that each accent would make with its neighbour. TeX draws them apart."""
    letters = {}
    for accent, mark in _ACCENTS.items():
        for before, after in re.findall(f"(.?){accent}(?=(.?))", text) if accent in text else ():
            for pair, base in ((before + accent, before), (accent + after, after)):
                letter = unicodedata.normalize("NFC", base.replace("ı", "i") + mark)
                if base.isalpha() and len(letter) == 1:
                    letters[pair] = letter
    return letters
