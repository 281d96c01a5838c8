"""The parts of docx, xlsx and pptx packages."""

from collections.abc import Sequence

from generators.writers.archive import Parts
from generators.writers.deflate import Content, Piece

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
WORD = f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main" xmlns:r="{_RELATIONS}"'
_SHEET = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_RELATIONS}"'
_SLIDE = (
    f'xmlns:p="{_SCHEMAS}/presentationml/2006/main" xmlns:r="{_RELATIONS}"'
    f' xmlns:a="{_SCHEMAS}/drawingml/2006/main"'
)
_GROUP = '<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>'
# Cell styles 1 to 3 are a date, an amount and a percentage.
_STYLES = (
    f'<styleSheet {_SHEET}><fonts count="1"><font/></fonts><fills count="1"><fill><patternFill/>'
    '</fill></fills><borders count="1"><border/></borders><cellStyleXfs count="1"><xf/>'
    '</cellStyleXfs><cellXfs count="4"><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="4"/>'
    '<xf numFmtId="9"/></cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0"/>'
    "</cellStyles></styleSheet>"
)

Link = tuple[str, str]  # a kind of relationship, and its target


def relationships(*links: Link) -> str:
    """The ids count from rId1."""
    items = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if "://" in target else "/>")
        for number, (kind, target) in enumerate(links, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{items}</Relationships>'


def package(types: dict[str, str], links: Sequence[Link]) -> Parts:
    """Content types and relationships. The main part is the first in `types`, and has the links."""
    main = next(iter(types))
    overrides = "".join(f'<Override PartName="/{n}" ContentType="{t}"/>' for n, t in types.items())
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/><Default Extension="rels"'
        f' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{overrides}'
        "</Types>",
        "_rels/.rels": relationships(("officeDocument", main)),
        main.replace("/", "/_rels/") + ".rels": relationships(*links),
    }


def paragraph(text: str) -> str:
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(body: Content, prolog: str = _DECLARATION, links: Sequence[Link] = ()) -> Parts:
    main = "word/document.xml"
    parts = package({main: f"{_TYPE}.wordprocessingml.document.main+xml"}, links)
    parts[main] = [f"{prolog}<w:document {WORD}><w:body>", *body, "</w:body></w:document>"]
    return parts


def xlsx(
    rows: Content,
    strings: Sequence[str],
    *,
    dimension: str = "A1",
    after: str = "",
    declared_strings: int | None = None,
) -> Parts:
    """One sheet. `after` follows its cells."""
    kinds = {"worksheet": "worksheets/sheet1", "sharedStrings": "sharedStrings", "styles": "styles"}
    types = {"xl/workbook.xml": f"{_TYPE}.spreadsheetml.sheet.main+xml"}
    types |= {f"xl/{name}.xml": f"{_TYPE}.spreadsheetml.{kind}+xml" for kind, name in kinds.items()}
    count = declared_strings or len(strings)
    items = "".join(f"<si><t>{text}</t></si>" for text in strings)
    return package(types, [(kind, f"{name}.xml") for kind, name in kinds.items()]) | {
        "xl/workbook.xml": f"{_DECLARATION}<workbook {_SHEET}><sheets>"
        '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/styles.xml": _STYLES,
        "xl/sharedStrings.xml": f'<sst {_SHEET} uniqueCount="{count}">{items}</sst>',
        "xl/worksheets/sheet1.xml": [
            f'{_DECLARATION}<worksheet {_SHEET}><dimension ref="{dimension}"/><sheetData>',
            *rows,
            f"</sheetData>{after}</worksheet>",
        ],
    }


def shape(*lines: str, top: int = 400_000, number: int = 2) -> str:
    text = "".join(f"<a:p><a:r><a:t>{line}</a:t></a:r></a:p>" for line in lines)
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="{number}" name="Text"/><p:cNvSpPr txBox="1"/><p:nvPr/>'
        f'</p:nvSpPr><p:spPr><a:xfrm><a:off x="500000" y="{top}"/><a:ext cx="8000000" cy="900000"/>'
        f"</a:xfrm></p:spPr><p:txBody><a:bodyPr/>{text}</p:txBody></p:sp>"
    )


def _canvas(tag: str, shapes: Content = (), after: str = "") -> list[Piece]:
    start = f"{_DECLARATION}<p:{tag} {_SLIDE}><p:cSld><p:spTree>{_GROUP}"
    return [start, *shapes, f"</p:spTree></p:cSld>{after}</p:{tag}>"]


def pptx(slides: Sequence[Content], order: Sequence[int] = ()) -> Parts:
    """`order` lists slides by number, from 1; by default each comes once."""
    numbers = range(1, len(slides) + 1)
    master, layout = "slideMasters/slideMaster1.xml", "slideLayouts/slideLayout1.xml"
    links = [*(("slide", f"slides/slide{n}.xml") for n in numbers), ("slideMaster", master)]
    types = {"ppt/presentation.xml": f"{_TYPE}.presentationml.presentation.main+xml"}
    for kind, name in [*links, ("slideLayout", layout)]:
        types[f"ppt/{name}"] = f"{_TYPE}.presentationml.{kind}+xml"
    listed = "".join(
        f'<p:sldId id="{i}" r:id="rId{n}"/>' for i, n in enumerate(order or numbers, 256)
    )
    layouts = '<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="rId1"/></p:sldLayoutIdLst>'
    to_layout = relationships(("slideLayout", f"../{layout}"))
    parts = package(types, links) | {
        "ppt/presentation.xml": f"{_DECLARATION}<p:presentation {_SLIDE}><p:sldMasterIdLst>"
        f'<p:sldMasterId id="2147483648" r:id="rId{len(links)}"/></p:sldMasterIdLst>'
        f'<p:sldIdLst>{listed}</p:sldIdLst><p:sldSz cx="9144000" cy="6858000"/>'
        '<p:notesSz cx="6858000" cy="9144000"/></p:presentation>',
        f"ppt/{master}": _canvas("sldMaster", after=layouts),
        "ppt/slideMasters/_rels/slideMaster1.xml.rels": to_layout,
        f"ppt/{layout}": _canvas("sldLayout"),
        "ppt/slideLayouts/_rels/slideLayout1.xml.rels": relationships(
            ("slideMaster", f"../{master}")
        ),
    }
    for number, shapes in enumerate(slides, 1):
        parts[f"ppt/slides/slide{number}.xml"] = _canvas("sld", shapes)
        parts[f"ppt/slides/_rels/slide{number}.xml.rels"] = to_layout
    return parts
