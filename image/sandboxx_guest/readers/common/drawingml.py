"""DrawingML text, charts and SmartArt, which Word, Excel and PowerPoint files share.

Elements are matched by local name, so strict and transitional files read alike. No line that is
yielded ends in a newline.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package, Relationship
from sandboxx_guest.readers.common.number_format.styles import NumberFormat
from sandboxx_guest.readers.common.omml import equation_text
from sandboxx_guest.readers.word.text import SYMBOL_FONTS
from sandboxx_guest.shared.text import MAX_TABS

_PARAGRAPHS = (
    "{http://schemas.openxmlformats.org/drawingml/2006/main}p",
    "{http://purl.oclc.org/ooxml/drawingml/main}p",
)
# In a data label these stand for the point's own data, and hold a dummy such as "[VALUE]".
_DATA_FIELD = re.compile("[XY]?VALUE|SERIESNAME|CATEGORYNAME|PERCENTAGE|BUBBLESIZE|CELLRANGE")

_number_format = lru_cache(maxsize=256)(NumberFormat)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _once(element: Element, *tags: str) -> Iterator[Element]:
    """The elements with these tags, but not a fallback's copies of what its choice holds."""
    copies: set[Element] = set()
    for alternatives in element.iter("{*}AlternateContent"):
        branches = [found for branch in alternatives if (found := list(branch.iter(*tags)))]
        copies.update(*branches[1:])
    return (found for found in element.iter(*tags) if found not in copies)


def _run(run: Element) -> str:
    """Symbol fonts have pictures and Greek at the codes of letters, or of the private use area."""
    text = run.findtext("{*}t") or ""
    for font in run.iterfind("{*}rPr/*[@typeface]"):
        if table := SYMBOL_FONTS.get(font.get("typeface", "").lower()):
            if local_name(font) == "latin":
                text = text.translate(table)
            elif local_name(font) == "sym":
                text = "".join(c.translate(table) if c >= "\uf000" else c for c in text)
    return text


def _inline(element: Element) -> str:
    pieces = []
    for child in element:
        match local_name(child):
            case "r" | "fld" if not _DATA_FIELD.fullmatch(child.get("type", "")):
                pieces.append(_run(child))
            case "br":
                pieces.append("\n")
            case "m":
                pieces.append(equation_text(child))
            case "AlternateContent":
                pieces.append(next(filter(None, map(_inline, child)), ""))
    return "".join(pieces)


def paragraphs(element: Element) -> Iterator[str]:
    """The text of each a:p below an element, empty ones too. A line break is a newline."""
    return map(_inline, _once(element, *_PARAGRAPHS))


def _number(text: str, code: str, date1904: bool) -> str:
    try:
        return " ".join(_number_format(code, date1904).number(float(text)).split())
    except ValueError:
        return text


def _points(cache: Element, code: str | None = None, date1904: bool = False) -> str:
    """Cached points with a tab between them. A point that is left out keeps its column.

    Numbers come with the `code` of their format.
    """
    cells: list[str] = []
    following = 0
    for point in cache.iterchildren("{*}pt"):
        index = point.get("idx", "")
        place = int(index) if index.isdecimal() else following
        cells += [""] * min(place - following, MAX_TABS)
        following = place + 1
        text = " ".join((point.findtext("{*}v") or point.text or "").split())
        if code is not None:
            text = _number(text, point.get("formatCode", code), date1904)
        cells.append(text)
    return "\t".join(cells)


def _levels(source: Element, date1904: bool) -> Iterator[str]:
    """The rows of a c:cat, c:val or the like: one, unless the categories have several levels."""
    for cache in source.iter("{*}strCache", "{*}strLit", "{*}numCache", "{*}numLit", "{*}lvl"):
        numeric = local_name(cache).startswith("num") or local_name(source) == "numDim"
        code = cache.findtext("{*}formatCode") or cache.get("formatCode", "")
        if row := _points(cache, code if numeric else None, date1904):
            yield row


def _label(holder: Element) -> str:
    """A title, a series name or a data label: rich text, or the cached value of a cell."""
    words = [*paragraphs(holder)] or [value.text or "" for value in holder.iter("{*}v")]
    return " ".join(" ".join(words).split())


def _series(chart: Element) -> Iterator[str]:
    """A table with a row of categories and a row for each series, its name first."""
    chart_ex_data = {data.get("id"): data for data in chart.iterfind("{*}chartData/{*}data")}
    categories: set[str] = set()
    date1904 = any(e.get("val", "1") in ("1", "true") for e in chart.iterchildren("{*}date1904"))
    for series in chart.iter("{*}ser", "{*}series"):
        name = " ".join(map(_label, series.iterchildren("{*}tx")))
        sources = list(series)
        for link in series.iterchildren("{*}dataId"):
            sources += chart_ex_data.pop(link.get("val"), ())
        values: list[str] = []
        for source in sources:
            if local_name(source) in ("cat", "xVal", "strDim"):
                rows = [row for row in _levels(source, date1904) if row not in categories]
                categories.update(rows)
                yield from ("\t" + row for row in rows)
            elif local_name(source) in ("val", "yVal", "bubbleSize", "numDim"):
                values += _levels(source, date1904)
        for row in values or [""]:
            yield f"{name}\t{row}"
            name = ""
        for labels in series.iterfind(".//{*}dlblRangeCache"):
            yield "\t" + _points(labels)


def chart_text(package: Package, part_name: str) -> Iterator[str]:
    """A chart's titles, its data as a table, its labels and the text boxes drawn on it."""
    chart = package.xml(part_name)
    titles = map(_label, chart.iterfind(".//{*}title/{*}tx"))
    labels = (
        _label(text)
        for holder in chart.iter("{*}dLbl", "{*}trendlineLbl", "{*}dispUnitsLbl")
        for text in holder.iterchildren("{*}tx")
    )
    drawn = (
        line
        for shapes in dict.fromkeys(package.related(part_name, "chartUserShapes"))
        for line in paragraphs(package.xml(shapes))
    )
    worded = (label for label in labels if any(map(str.isalnum, label)))
    for lines in (titles, _series(chart), worded, drawn):
        yield from filter(str.strip, lines)


def diagram_text(package: Package, part_name: str) -> Iterator[str]:
    """The text of a SmartArt data part, in the order of its outline."""
    model = package.xml(part_name)
    points = {point.get("modelId"): point for point in _once(model, "{*}pt")}
    children: dict[str | None, list[str | None]] = defaultdict(list)
    links = model.iterfind("{*}cxnLst/{*}cxn")
    for link in sorted(links, key=lambda link: link.get("srcOrd", "").zfill(10)):
        if link.get("type", "parOf") == "parOf":
            children[link.get("srcId")] += map(link.get, ("parTransId", "destId", "sibTransId"))
    # The root comes first. Points that no link reaches follow in the order of the file.
    waiting = sorted(points, key=lambda key: points[key].get("type") != "doc")[::-1]
    while waiting:
        key = waiting.pop()
        if (point := points.pop(key, None)) is not None:
            yield from filter(str.strip, paragraphs(point))
            waiting += reversed(children[key])


def graphic_text(
    package: Package, element: Element, relationships: Mapping[str, Relationship]
) -> Iterator[str]:
    """The lines of the charts and SmartArt that an element, such as a graphicFrame, refers to."""
    for reference in _once(element, "{*}chart", "{*}relIds"):
        for attribute, value in reference.items():
            link = relationships.get(value) if attribute.endswith(("}id", "}dm")) else None
            if link and not link.external:
                reader = diagram_text if attribute.endswith("}dm") else chart_text
                yield from reader(package, link.target)
