"""The shapes of a page that are part of its tables and lists."""

from collections import defaultdict

from sandboxx_guest.readers.pdf.printed import Shape
from sandboxx_guest.readers.pdf.structure.line import BULLETS, Box, Line

_WHITE = 0xFFFFFF
_THICKEST_RULE = 3
_MOST_BOXES = 20_000


def rules_and_grounds(shapes: list[Shape], page: Box) -> tuple[list[Box], list[Box]]:
    """Lines and frames, and then rectangles that are filled with a colour."""
    rules: list[Box] = []
    grounds: list[Box] = []
    colour = None
    longest = max(page[2] - page[0], page[3] - page[1])
    for shape in shapes:
        left, top, right, bottom = box = shape["bbox"]
        thickness = min(right - left, bottom - top)
        if not shape["alpha"]:
            continue
        if shape["stroked"] and thickness > longest:
            # MuPDF allows for mitres in the path's own units, which PowerPoint makes tiny.
            half = thickness / 2
            rules.append((left + half, top + half, right - half, bottom - half))
        elif thickness <= _THICKEST_RULE:
            if shape["isrect"] or max(right - left, bottom - top) > 4 * _THICKEST_RULE:
                rules.append(box)
        elif shape["isrect"] and shape["stroked"]:
            rules.append(box)
        elif not shape["isrect"] or (shape["color"] == colour and _holds(grounds[-1], box)):
            continue  # Word fills a cell, and then again behind each of its lines
        elif shape["color"] != _WHITE:
            grounds.append(box)
            colour = shape["color"]
    return (rules, grounds) if len(rules) + len(grounds) <= _MOST_BOXES else ([], [])


def _holds(outer: Box, inner: Box) -> bool:
    return all(outer[i] - 0.5 < inner[i] and inner[i + 2] < outer[i + 2] + 0.5 for i in (0, 1))


def add_bullets(lines: list[Line], shapes: list[Shape]) -> None:
    """Browsers and design tools draw a list's bullets as shapes."""
    dots: dict[int, list[Box]] = defaultdict(list)
    for shape in shapes:
        left, top, right, bottom = shape["bbox"]
        if abs(right - left - bottom + top) > 0.3:
            continue
        x, y = (left + right) / 2, (top + bottom) / 2
        if not shape["stroked"] and 1.5 < right - left < 9:
            dots[round(y)].append(shape["bbox"])
        elif shape["stroked"] and not shape["isrect"] and right - left < 25:
            dots[round(y)].append((x - 1.5, y - 1.5, x + 1.5, y + 1.5))  # its box allows for mitres
    for line in lines if 1 < len(dots) <= len(lines) else ():
        size = min(line.size, 30)
        heights = range(round(line.base - 0.45 * size), round(line.base - 0.2 * size) + 1)
        for left, _, right, _ in (dot for y in heights for dot in dots.get(y, [])[:8]):
            fits = right - left < 0.45 * size and 0.25 * size < line.left - right < 1.6 * size
            if fits and line.text[0] not in BULLETS:
                line.text, line.left = f"• {line.text}", left
                line.links = [(start + 2, end + 2, target) for start, end, target in line.links]
