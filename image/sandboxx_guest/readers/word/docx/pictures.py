"""The size at which a drawing shows its pictures."""

import re

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.word.docx.elements import NAMES

RASTER = re.compile(r"(?i)\.(png|jpe?g|jfif|tiff?|bmp|gif|webp)$")

_EMU_IN_INCH = 914_400
_IN_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72, "pc": 6, "px": 96}
_LENGTH = re.compile(r"(?<![\w-])(width|height):\s*(\d{1,9}(?:\.\d{1,9})?)(in|cm|mm|pt|pc|px)")


def _inches(text: str | None) -> float:
    return int(text) / _EMU_IN_INCH if text and text.isdecimal() and len(text) < 16 else 0


def placement(picture: Element) -> tuple[float, bool]:
    """The square inches of an a:blip or a v:imagedata, and whether it lies behind the text."""
    for holder in picture.iterancestors():
        name = NAMES[holder.tag]
        if name in ("shape", "rect") and (style := holder.get("style")):
            sides = {side: float(n) / _IN_INCH[unit] for side, n, unit in _LENGTH.findall(style)}
            return sides.get("width", 0) * sides.get("height", 0), "z-index:-" in style
        if name in ("wgp", "wpc"):  # one of several in a group
            break
        if name in ("inline", "anchor"):
            extents = holder.iterchildren("{*}extent")
            area = sum(_inches(size.get("cx")) * _inches(size.get("cy")) for size in extents)
            return area, holder.get("behindDoc") in ("1", "true")
    return 0, False
