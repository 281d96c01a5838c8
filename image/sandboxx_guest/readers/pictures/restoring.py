"""What a camera or a scanner has done to a page, undone as far as OCR needs it."""

import math
from itertools import pairwise

from PIL import Image, ImageChops, ImageFilter, ImageOps, ImageStat

from sandboxx_guest.readers.pictures.decoding import OCR_SIDE

_PATCHES = 100  # along the longer side; one is about as high as a line of text
_SKETCH = 600  # pixels along the longer side
_MOST_SLANT = 12  # degrees
_LEAST_SLANT = 0.5
_DEEPEST_SHADE = 150  # what is darker is print, and may have white letters on it
_GRAINY = 4  # grey levels by which a pixel of bare paper usually differs from those around it
_GOOD_HEIGHT = 28  # of a word, in pixels
_LEAST_ENLARGEMENT, _MOST_ENLARGEMENT = 1.8, 4
_MOST_PIXELS = 20_000_000


def evenly_lit(picture: Image.Image) -> Image.Image:
    """Shadows and tinted paper become white, and grain is smoothed. Light text turns dark."""
    if ImageStat.Stat(picture).median[0] < 100 and _has_light_ink(picture):
        picture = ImageOps.invert(picture)
    if _grain(picture) > _GRAINY:
        picture = picture.filter(ImageFilter.GaussianBlur(0.8))
    patches = picture.reduce(max(max(picture.size) // _PATCHES, 1))
    paper = patches.filter(ImageFilter.MaxFilter(5)).filter(ImageFilter.BoxBlur(2))
    if ImageStat.Stat(paper).extrema[0][0] > 235:
        return picture
    shade = paper.point(lambda level: min(255 - level, _DEEPEST_SHADE))
    shade = shade.resize(picture.size, Image.Resampling.BILINEAR)
    return ImageOps.autocontrast(ImageChops.add(picture, shade))


def _has_light_ink(picture: Image.Image) -> bool:
    """Ink is the little that differs much from its surroundings."""
    sketch = picture.reduce(max(max(picture.size) // (2 * _SKETCH), 1))
    around = sketch.filter(ImageFilter.BoxBlur(8))
    lighter, darker = (
        ImageStat.Stat(ImageChops.subtract(*pair)).sum2[0]
        for pair in ((sketch, around), (around, sketch))
    )
    return lighter > 1.5 * darker


def _grain(picture: Image.Image) -> float:
    left, top = (max(side - _SKETCH, 0) // 2 for side in picture.size)
    middle = picture.crop((left, top, picture.width - left, picture.height - top))
    deviation = ImageChops.difference(middle, middle.filter(ImageFilter.BoxBlur(1)))
    return float(ImageStat.Stat(deviation).median[0])


def enlarged(picture: Image.Image, word_height: float) -> Image.Image:
    """The same object, unless its letters are too small, as they are in a screenshot."""
    room = min(math.sqrt(_MOST_PIXELS / math.prod(picture.size)), OCR_SIDE / max(picture.size))
    factor = min(_GOOD_HEIGHT / word_height, _MOST_ENLARGEMENT, room)
    if factor < _LEAST_ENLARGEMENT:
        return picture
    return ImageOps.scale(picture, factor, Image.Resampling.BICUBIC)


def straightened(picture: Image.Image) -> Image.Image:
    """Turned by the angle at which ink and paper alternate most sharply, down or across."""
    sketch = ImageOps.invert(picture.reduce(max(max(picture.size) // _SKETCH, 1)))

    def sharpness(degrees: float) -> int:
        turned = sketch.rotate(degrees)
        sizes = (1, turned.height), (turned.width, 1)
        profiles = (turned.resize(size, Image.Resampling.BOX).tobytes() for size in sizes)
        return max(sum((a - b) ** 2 for a, b in pairwise(profile)) for profile in profiles)

    rough = max(sorted(range(-_MOST_SLANT, _MOST_SLANT + 1), key=abs), key=sharpness)
    degrees = max((rough + quarters / 4 for quarters in (0, -1, 1, -2, 2)), key=sharpness)
    if abs(degrees) <= _LEAST_SLANT:
        return picture
    return picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
