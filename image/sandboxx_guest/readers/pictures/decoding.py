"""A picture's pages, upright, grey and of a size that OCR can take."""

import io
import math
import struct

from PIL import Image, ImageOps, UnidentifiedImageError

from sandboxx_guest.containers.document import Document
from sandboxx_guest.shared.errors import Refusal

MAX_PAGES = 10_000
MAX_DECODED = 600 << 20  # an A0 sheet at 300 dpi in colour takes 532 MiB
OCR_SIDE = 32_000  # Tesseract keeps coordinates in 16 bits
MAX_PIXELS = 1_000_000_000  # of a JPEG, which is scaled as it is decoded
OCR_PIXELS = 36_000_000

_STRIP_PIXELS = 1 << 22
_BYTES_A_PIXEL = {"1": 1, "L": 1, "P": 1, "I;16": 2, "I;16B": 2}

Image.MAX_IMAGE_PIXELS = None  # the limits above stand in for it


def _tiff_pages(data: bytes) -> int:
    """Pillow's own count takes quadratic time."""
    order = "<" if data.startswith(b"II") else ">"
    is_big = data[2:4] in (b"+\0", b"\0+")
    count, offset = (struct.Struct(order + code) for code in ("QQ" if is_big else "HI"))
    (at,) = offset.unpack_from(data, offset.size)
    seen: set[int] = set()
    while at and at not in seen and at + count.size <= len(data):
        seen.add(at)
        if len(seen) > MAX_PAGES:
            raise Refusal("too_large", f"it has more than {MAX_PAGES:,} pages")
        at += count.size + count.unpack_from(data, at)[0] * (20 if is_big else 12)
        at = offset.unpack_from(data, at)[0] if at + offset.size <= len(data) else 0
    return len(seen)


class Pictures:
    """Only a TIFF has pages. Of an animation, the first frame counts."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.page_count = _tiff_pages(document.data) if document.format == "tiff" else 1
        self.file = self._open()

    def _open(self) -> Image.Image:
        try:
            return Image.open(
                io.BytesIO(self._document.data), formats=[self._document.format.upper()]
            )
        except UnidentifiedImageError:
            raise Refusal("corrupt", "its header is cut off or broken") from None

    def turn_to(self, index: int) -> int:
        """Returns the bytes that the page takes once decoded, as its header tells."""
        self.file.seek(index)
        width, height = self.file.size
        size = width * height * _BYTES_A_PIXEL.get(self.file.mode, 4)
        is_jpeg = self._document.format == "jpeg"
        if width * height > MAX_PIXELS or (size > MAX_DECODED and not is_jpeg):
            raise Refusal("too_large", f"a picture of {width:,} by {height:,} pixels is too large")
        return size

    def grey(self) -> Image.Image:
        """The page that it was last turned to."""
        file = self.file
        factor = _reduction(file.size)
        file.draft("L", (max(file.width // factor, 1), max(file.height // factor, 1)))
        across, down = (float(dots) for dots in file.info.get("dpi", (0, 0)))
        picture = _reduced(file, _reduction(file.size))
        if across > 0 < down and 1.1 < max(across / down, down / across) <= 4:  # a fax
            finer = max(across, down)
            size = round(picture.width * finer / across), round(picture.height * finer / down)
            picture = picture.resize(size, Image.Resampling.BICUBIC)
        picture.getexif()[0x0112] = file.getexif().get(0x0112, 1)  # its orientation
        if file.width * file.height > OCR_PIXELS:
            self.file = self._open()  # lets go of its pixels
        return ImageOps.exif_transpose(picture)


def _reduction(size: tuple[int, int]) -> int:
    return max(
        math.ceil(math.sqrt(math.prod(size) / OCR_PIXELS)), math.ceil(max(size) / OCR_SIDE), 1
    )


def _reduced(picture: Image.Image, factor: int) -> Image.Image:
    """In strips, so that a large picture is never in memory twice."""
    width, height = picture.size
    small = Image.new("L", (math.ceil(width / factor), math.ceil(height / factor)))
    step = max(_STRIP_PIXELS // width // factor, 1) * factor
    for top in range(0, height, step):
        strip = picture.crop((0, top, width, min(top + step, height)))
        small.paste(_grey(strip).reduce(factor), (0, top // factor))
    return small


def _grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):
        return picture.convert("I").point(lambda value: value / 256).convert("L")
    if picture.mode == "LAB":
        return picture.getchannel("L")
    if picture.has_transparency_data:  # what is transparent lies on white paper
        picture = picture.convert("RGBA")
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return picture.convert("L")
