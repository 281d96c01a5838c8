"""The rules and dark grounds of tables, taken off a page. Tesseract drops the words near them."""

import math
from typing import Literal

from PIL import Image, ImageChops, ImageFilter, ImageOps

_INK = 200  # thin rules come out grey
# In heights of a word.
_LONG, _SHORT, _THICK = 8, 2.5, 0.5
_SAMPLES = 5  # to the height of a word, in the search for grounds
_DARK, _EVEN, _LIGHTER = 160, 16, 60  # grey levels
_MOSTLY = 150  # of 255

Axis = Literal["across", "down"]
_OTHER: dict[Axis, Axis] = {"across": "down", "down": "across"}


def _below(picture: Image.Image, bound: int) -> Image.Image:
    return picture.point(lambda level: 255 * (level < bound))


def _above(picture: Image.Image, bound: int) -> Image.Image:
    return picture.point(lambda level: 255 * (level > bound))


def _averaged(mask: Image.Image, axis: Axis, length: float) -> Image.Image:
    radius = max(round(length / 2), 1)
    return mask.filter(ImageFilter.BoxBlur((radius, 0) if axis == "across" else (0, radius)))


def _grown(mask: Image.Image, axis: Axis, length: float) -> Image.Image:
    return _above(_averaged(mask, axis, length), 0)


def _runs(mask: Image.Image, axis: Axis, length: float) -> Image.Image:
    """What is part of an unbroken stretch of this length."""
    middles = _above(_averaged(mask, axis, length), 254)
    return _grown(middles, axis, length) if middles.getbbox() else middles


def _rules(ink: Image.Image, axis: Axis, height: float) -> Image.Image:
    """A thick stretch is a ground or a picture, which may have light letters on it."""
    stretches = _runs(ink, axis, _SHORT * height)
    return ImageChops.subtract(stretches, _runs(stretches, _OTHER[axis], _THICK * height + 2))


def without_grounds(picture: Image.Image, height: float) -> Image.Image:
    """Light letters on a dark, even band become dark ones. The same object, if it has none."""
    scale = min(_SAMPLES / height, 1)
    size = math.ceil(picture.width * scale), math.ceil(picture.height * scale)
    sample = picture.resize(size, Image.Resampling.NEAREST)
    shade = sample.filter(ImageFilter.MinFilter(3)).filter(ImageFilter.MaxFilter(3))
    lighter = ImageChops.subtract(sample, shade)
    is_dark = _below(shade, _DARK)
    is_even = ImageChops.multiply(is_dark, _below(lighter, _EVEN))
    is_mostly_even = _above(is_even.filter(ImageFilter.BoxBlur(_SAMPLES)), _MOSTLY)
    bands = _runs(_runs(is_dark, "down", _SAMPLES), "across", 3 * _SAMPLES)
    near = _grown(_grown(is_mostly_even, "down", 2 * _SAMPLES), "across", _LONG * _SAMPLES)
    grounds = ImageChops.multiply(bands, near)
    if not ImageChops.multiply(grounds, _above(lighter, _LIGHTER)).getbbox():
        return picture
    # Bold letters have left holes in it.
    grounds = grounds.filter(ImageFilter.MaxFilter(5)).filter(ImageFilter.MinFilter(5))
    under = shade.filter(ImageFilter.MedianFilter(7))
    under = under.resize(picture.size, Image.Resampling.BILINEAR)
    letters = ImageChops.subtract(picture, under, scale=0.4, offset=-2 * _EVEN)
    mask = grounds.resize(picture.size, Image.Resampling.NEAREST)
    return Image.composite(ImageOps.invert(letters), picture, mask)


def without_grids(picture: Image.Image, height: float) -> Image.Image:
    """The same object, if it has none. `height` is that of its usual word.

    A short rule must meet a long one, so that the strokes of a large heading stay.
    """
    ink = _below(picture, _INK)
    rules = {axis: _rules(ink, axis, height) for axis in _OTHER}
    if not all(mask.getbbox() for mask in rules.values()):
        return picture
    long = {axis: _runs(mask, axis, _LONG * height) for axis, mask in rules.items()}
    cleaned, has_grid = picture.copy(), False
    for axis, other in _OTHER.items():
        joints = ImageChops.multiply(rules[axis], _grown(long[other], axis, 4))
        has_grid |= bool(joints.getbbox())
        joined = ImageChops.multiply(rules[axis], _grown(joints, axis, _LONG * height))
        cleaned.paste(255, mask=_grown(ImageChops.lighter(long[axis], joined), other, 2))
    return cleaned if has_grid else picture
