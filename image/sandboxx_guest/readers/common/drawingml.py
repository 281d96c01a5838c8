"""DrawingML text, charts and SmartArt, which Word, Excel and PowerPoint files share.

Elements are matched by local name, so strict and transitional files read alike.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.containers.package import Package, Relationship
from sandboxx_guest.output.blocks import Block, Paragraph, Table
from sandboxx_guest.readers.common.number_format.styles import NumberFormat
from sandboxx_guest.readers.common.omml import equation_text
from sandboxx_guest.readers.common.outline import BULLET, Marker, Outline
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look, Run, content_of, text_of
from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS
from sandboxx_guest.shared.text import MAX_TABS

Links = Mapping[str, Relationship]

_BULLETS = ("{*}buAutoNum", "{*}buNone", "{*}buChar", "{*}buBlip")
_LEVELS = {str(level): level for level in range(9)}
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


def integer(text: str | None, default: int = 0) -> int:
    """An attribute's value. Strict files write some with a fraction and a unit, as in "30.5%"."""
    digits = re.match(r"\s*[-+]?[0-9]{1,15}", text or "")
    return int(digits[0]) if digits else default


def _run(run: Element, links: Links) -> Run:
    text = run.findtext("{*}t") or ""
    if (properties := run.find("{*}rPr")) is None:
        return Run(text)
    target = ""
    for child in properties:
        name = local_name(child)
        if name == "hlinkClick":
            link = next((links.get(v) for key, v in child.items() if key.endswith("}id")), None)
            target = link.target if link and link.external and link.kind == "hyperlink" else ""
        # Symbol fonts have pictures and Greek at the codes of letters, or of the private use area.
        elif table := SYMBOL_FONTS.get(child.get("typeface", "").lower()):
            if name == "latin":
                text = text.translate(table)
            elif name == "sym":
                text = "".join(c.translate(table) if c >= "\uf000" else c for c in text)
    baseline, struck = properties.get("baseline"), properties.get("strike", "noStrike")
    if baseline is None and struck == "noStrike":
        return Run(text, PLAIN, target)
    shift = integer(baseline)
    return Run(text, Look((shift > 0) - (shift < 0), struck != "noStrike"), target)


def _runs(element: Element, links: Links) -> list[Run]:
    runs = []
    for child in element:
        match local_name(child):
            case "r" | "fld" if not _DATA_FIELD.fullmatch(child.get("type", "")):
                runs.append(_run(child, links))
            case "br":
                runs.append(Run("\n"))
            case "m":
                runs.append(Run(equation_text(child)))
            case "AlternateContent":
                runs += next(filter(text_of, (_runs(branch, links) for branch in child)), ())
    return runs


def paragraphs(element: Element) -> Iterator[str]:
    """The text of each a:p below an element, empty ones too. A line break is a newline."""
    return (text_of(_runs(paragraph, {})) for paragraph in _once(element, *_PARAGRAPHS))


def _marker(own: Element | None, level: int, styles: Sequence[Element]) -> Marker | None:
    for properties in (own, *(style.find(f"{{*}}lvl{level + 1}pPr") for style in styles)):
        for bullet in () if properties is None else properties.iterchildren(*_BULLETS):
            if local_name(bullet) == "buAutoNum":
                start = min(max(integer(bullet.get("startAt"), 1), 0), 32_767)
                return Marker(bullet.get("type") or "arabicPeriod", start)
            return None if local_name(bullet) == "buNone" else BULLET
    return None


def text_blocks(
    element: Element, links: Links | None = None, styles: Sequence[Element] = ()
) -> Iterator[Paragraph]:
    """Each a:p below an element, empty ones too, with its links and its place in a list.

    `styles` are the list styles that give a paragraph its bullet, the nearest first.
    """
    body, outline = None, Outline()
    for paragraph in _once(element, *_PARAGRAPHS):
        if paragraph.getparent() is not body:
            body, outline = paragraph.getparent(), Outline()
        own = paragraph.find("{*}pPr")
        level = 0 if own is None else _LEVELS.get(own.get("lvl", ""), 0)
        content = content_of(_runs(paragraph, links or {}))
        yield outline.paragraph(content, level, _marker(own, level, styles))


def _number(text: str, code: str, date1904: bool) -> str:
    try:
        return " ".join(_number_format(code, date1904).number(float(text)).split())
    except ValueError:
        return text


def _points(cache: Element, code: str | None = None, date1904: bool = False) -> list[str]:
    """Cached points. One that is left out keeps its column. Numbers come with a format's `code`."""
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
    return cells


def _levels(source: Element, date1904: bool) -> Iterator[list[str]]:
    """The rows of a c:cat, c:val or the like: one, unless the categories have several levels."""
    for cache in source.iter("{*}strCache", "{*}strLit", "{*}numCache", "{*}numLit", "{*}lvl"):
        numeric = local_name(cache).startswith("num") or local_name(source) == "numDim"
        code = cache.findtext("{*}formatCode") or cache.get("formatCode", "")
        if any(row := _points(cache, code if numeric else None, date1904)):
            yield row


def _label(holder: Element) -> str:
    """A title, a series name or a data label: rich text, or the cached value of a cell."""
    words = [*paragraphs(holder)] or [value.text or "" for value in holder.iter("{*}v")]
    return " ".join(" ".join(words).split())


def _series(chart: Element) -> Iterator[Table]:
    """A row of categories and a row for each series, its name first; anew for other categories."""
    chart_ex_data = {data.get("id"): data for data in chart.iterfind("{*}chartData/{*}data")}
    date1904 = any(e.get("val", "1") in ("1", "true") for e in chart.iterchildren("{*}date1904"))
    categories: list[list[str]] = []
    rows: list[list[str]] = []
    for series in chart.iter("{*}ser", "{*}series"):
        name = " ".join(map(_label, series.iterchildren("{*}tx")))
        sources = list(series)
        for link in series.iterchildren("{*}dataId"):
            sources += chart_ex_data.pop(link.get("val"), ())
        own: list[list[str]] = []
        values: list[list[str]] = []
        for source in sources:
            if local_name(source) in ("cat", "xVal", "strDim"):
                own += (["", *row] for row in _levels(source, date1904))
            elif local_name(source) in ("val", "yVal", "bubbleSize", "numDim"):
                values += _levels(source, date1904)
        if own and own != categories:
            yield Table(categories + rows, header=bool(categories))
            categories, rows = own, []
        values += map(_points, series.iterfind(".//{*}dlblRangeCache"))
        rows += (["" if at else name, *row] for at, row in enumerate(values or [[]]))
    yield Table(categories + rows, header=bool(categories))


def chart_blocks(package: Package, part_name: str) -> Iterator[Block]:
    """A chart's titles, its data as a table, its labels and the text boxes drawn on it."""
    chart = package.xml(part_name)
    titles = map(_label, chart.iterfind(".//{*}title/{*}tx"))
    yield from (Paragraph(title, "caption") for title in titles if title)
    yield from (table for table in _series(chart) if any(map(any, table.rows)))
    for holder in chart.iter("{*}dLbl", "{*}trendlineLbl", "{*}dispUnitsLbl"):
        labels = map(_label, holder.iterchildren("{*}tx"))
        yield from (Paragraph(label) for label in labels if any(map(str.isalnum, label)))
    for shapes in dict.fromkeys(package.related(part_name, "chartUserShapes")):
        yield from (block for block in text_blocks(package.xml(shapes)) if block.content)


def diagram_blocks(package: Package, part_name: str) -> Iterator[Block]:
    """The text of a SmartArt data part, as the nested list that its author typed."""
    model = package.xml(part_name)
    points = {point.get("modelId"): point for point in _once(model, "{*}pt")}
    children: dict[str | None, list[str | None]] = defaultdict(list)
    links = model.iterfind("{*}cxnLst/{*}cxn")
    for link in sorted(links, key=lambda link: link.get("srcOrd", "").zfill(10)):
        if link.get("type", "parOf") == "parOf":
            children[link.get("srcId")] += map(link.get, ("parTransId", "destId", "sibTransId"))
    # The root comes first. Points that no link reaches follow in the order of the file.
    waiting = [(key, 0) for key in sorted(points, key=lambda k: points[k].get("type") != "doc")]
    waiting.reverse()
    while waiting:
        key, level = waiting.pop()
        if (point := points.pop(key, None)) is not None:
            texts = list(filter(str.strip, paragraphs(point)))
            yield from (Paragraph(text, "item", level) for text in texts)
            waiting += ((child, level + bool(texts)) for child in reversed(children[key]))


def graphic_blocks(package: Package, element: Element, links: Links) -> Iterator[Block]:
    """The charts and SmartArt that an element, such as a graphicFrame, refers to."""
    for reference in _once(element, "{*}chart", "{*}relIds"):
        for attribute, value in reference.items():
            link = links.get(value) if attribute.endswith(("}id", "}dm")) else None
            if link and not link.external:
                reader = diagram_blocks if attribute.endswith("}dm") else chart_blocks
                yield from reader(package, link.target)
