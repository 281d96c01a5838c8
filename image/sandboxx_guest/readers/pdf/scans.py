from sandboxx_guest.readers.pdf.binding import Device, mupdf
from sandboxx_guest.readers.pdf.messages import NO_TEXT_LAYER
from sandboxx_guest.readers.pdf.mupdf import Page
from sandboxx_guest.readers.pdf.text import _mupdf_text, page_drawing, run


class _Pictures(Device):
    def __init__(self) -> None:
        super().__init__("fill_image", "fill_image_mask", "fill_path", "ignore_text")
        self.area = 0.0
        self.shapes = 0
        self.has_layer = False

    def fill_image(self, _context: object, _image: object, matrix: Page, *_: object) -> None:
        self.area += abs(matrix.a * matrix.d - matrix.b * matrix.c)

    fill_image_mask = fill_image

    def fill_path(self, *_: object) -> None:
        self.shapes += 1

    def ignore_text(self, *_: object) -> None:
        self.has_layer = True


def why_unread(page: Page, text: str) -> str:
    """Why a page needs OCR; empty if it does not."""
    if 10 * text.count("\ufffd") > len("".join(text.split())):
        return "a page's fonts do not say which letters they show"
    if len(text) > 600:
        return ""
    box = mupdf.pdf_bound_page(page, mupdf.FZ_CROP_BOX)
    inner = mupdf.new_FzRect(box.x1 / 8, box.y1 / 8, box.x1 * 7 / 8, box.y1 * 7 / 8)
    options = mupdf.new_FzStextOptions(0, mupdf.FzRect_internal(inner))
    inside = len(_mupdf_text(page_drawing(page), options).strip())
    if inside >= 100:
        return ""
    run(page_drawing(page), pictures := _Pictures())
    share = pictures.area / (box.x1 * box.y1)
    scanned = share > (0.5 if inside else 0.05) or (not text.strip() and pictures.shapes >= 10)
    return NO_TEXT_LAYER if scanned and not pictures.has_layer else ""
