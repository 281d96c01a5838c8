import base64
import datetime
import io
import struct
import zlib

import docx as python_docx
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from support import odf_builder as odf
from support.commands import FILES
from support.doc_builder import word97
from support.docx_builder import docx, files, p, zipped
from support.ole_builder import compound, package_object, tree_of
from support.workbooks import biff, brt, links, substream, wide, worksheet, xls, xlsb, xlsx

REMOTE = "https://example.invalid/a"
SHEET = substream(0x10, b"")


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


def rtf(text):
    return b"{\\rtf1 %s}" % text.encode()


def attached(name):
    return package_object(f"C:\\{name}.rtf", rtf(name))


def external(*targets):
    return links(*targets).replace("/>", ' TargetMode="External"/>')


def active(result):
    assert result.status == "ok"
    return [(item.kind, item.detail) for item in result.active]


def children(result):
    return [(child.name, result.text[child.start : child.end]) for child in result.children]


def doc(tree):
    return compound(tree_of(word97(["text"])) | tree)


def record(kind, *content, options=0):
    return struct.pack("<HHI", options, kind, sum(map(len, content))) + b"".join(content)


def holder(kind, *content):
    return record(kind, *content, options=0xF)


def ppt(document, slide=b"", *stored):
    """The document has the persistent number 1, its slide 2, and what is stored 3 and on."""
    listing = holder(0xFF0, record(0x3F3, struct.pack("<5I", 2, 0, 0, 256, 0)))
    stream, offsets = b"", []
    for part in (holder(0x3E8, document, listing), holder(0x3EE, slide), *stored):
        offsets.append(len(stream))
        stream += part
    edit = struct.pack("<I3xB4IH2x", 256, 3, 0, len(stream), 1, len(offsets), 1)
    stream += record(0x1772, struct.pack(f"<{len(offsets) + 1}I", len(offsets) << 20 | 1, *offsets))
    user = record(0xFF6, struct.pack("<3I2H2B2xI", 20, 0xE391C05F, len(stream), 0, 0x3F4, 3, 0, 8))
    return compound({"PowerPoint Document": stream + record(0xFF5, edit), "Current User": user})


def test_properties_of_a_package(read):
    document = python_docx.Document()
    stated = {"title": "Offer", "author": "Zoë", "subject": "Roof", "keywords": "a, b"}
    for key, value in (stated | {"language": "de-DE"}).items():
        setattr(document.core_properties, key, value)
    document.core_properties.created = datetime.datetime(2026, 3, 1, 9, 30)
    document.core_properties.modified = datetime.datetime(1601, 1, 1)
    assert read(saved(document)).metadata == stated | {
        "language": "de-DE",
        "created": "2026-03-01T09:30:00Z",
        "application": "Microsoft Macintosh Word",
    }


@pytest.mark.parametrize(
    ("page", "codec", "title"),
    [(1251, "cp1251", "Счёт"), (1200, "utf-16-le", "一 a"), (65001, "utf-8", "Grüße")],
)
def test_summary_information_in_its_code_page(read, page, codec, title):
    text = (title + "\0").encode(codec)
    values = {
        2: struct.pack("<II", 30, len(text)) + text,
        1: struct.pack("<IH", 2, page),
        12: struct.pack("<IQ", 64, 116444736000000000),
        13: struct.pack("<IQ", 64, 0),
    }
    listing, body = b"", b""
    for number, value in values.items():
        listing += struct.pack("<II", number, 8 + 8 * len(values) + len(body))
        body += value
    stream = struct.pack("<24xI16x3I", 1, 48, 0, len(values)) + listing + body
    result = read(doc({"\x05SummaryInformation": stream}))
    assert result.metadata == {"title": title, "created": "1970-01-01T00:00:00Z"}


def test_properties_of_open_document_zipped_and_flat(read):
    meta = (
        '<office:meta xmlns:meta="urn:oasis:names:tc:opendocument:xmlns:meta:1.0">'
        "<dc:title>Offer</dc:title><dc:creator>Last</dc:creator><meta:keyword>a</meta:keyword>"
        "<meta:initial-creator>First</meta:initial-creator><meta:keyword>b</meta:keyword>"
        "<meta:creation-date>2026-03-01T09:30:00.123456789</meta:creation-date>"
        f'<meta:template xlink:href="{REMOTE}"/></office:meta>'
    )
    part = f"<office:document-meta {odf.NAMESPACES}>{meta}</office:document-meta>"
    flat = odf.flat("text", "").replace(b"<office:styles>", meta.encode() + b"<office:styles>")
    for data in (odf.zipped("text", "", parts={"meta.xml": part}), flat):
        result = read(data)
        stated = {"title": "Offer", "author": "First", "keywords": "a, b"}
        assert result.metadata == stated | {"created": "2026-03-01T09:30:00"}
        assert active(result) == [("external_reference", REMOTE)]


@pytest.mark.parametrize(
    "data",
    [
        zipped(files(p("text")) | {"docProps/core.xml": "<a><b>"}),
        zipped(files(p("text")) | {"docProps/core.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}),
        doc({"\x05SummaryInformation": b"\xff" * 64}),
        odf.zipped("text", odf.p("text"), parts={"meta.xml": "<a><meta ></a>"}),
    ],
    ids=["docx", "doctype", "doc", "odt"],
)
def test_broken_properties_cost_no_text(read, data):
    result = read(data)
    assert (result.text, [warning.code for warning in result.warnings]) == ("text", ["damaged"])


def test_objects_of_a_package_come_in_the_order_of_the_document(read):
    names = [f"embeddings/oleObject{number}.bin" for number in (1, 2)]
    body = "".join(f'<w:p><w:r><w:object r:id="{name}"/></w:r></w:p>' for name in names[::-1])
    parts = [("oleObject", name, compound(attached(name[-5]))) for name in names]
    loose = {"word/embeddings/Loose.docx": docx(p("loose"))}
    data = zipped(files(body, parts) | loose)
    assert children(read(data)) == [("2.rtf", "2"), ("1.rtf", "1"), ("Loose.docx", "loose")]


def test_slides_order_their_objects_and_a_chart_keeps_its_workbook(read):
    deck = pptx.Presentation()
    numbers = CategoryChartData()
    numbers.categories = ["a"]
    numbers.add_series("b", [1])
    for text in ("moved to the end", "first"):
        shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
        shapes.add_ole_object(io.BytesIO(docx(p(text))), "Word.Document.12", 0, 0, 9, 9)
        shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, numbers)
    deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])
    assert [text for _, text in children(read(saved(deck)))] == ["first", "moved to the end"]


def test_what_cannot_be_read_is_listed_and_warned_of(read):
    equation = {"Equation Native": b"x", "\x01CompObj": bytes(32) + b"Equation 3.0\0"}
    parts = [("oleObject", "a.bin", compound(equation)), ("package", "missing.xlsx", None)]
    result = read(docx(p("text"), *parts))
    assert [child.reason for child in result.children] == ["unsupported", "corrupt"]
    assert "Equation 3.0" in result.children[0].message
    assert {warning.code for warning in result.warnings} == {"embedded_files"}


def test_storages_of_doc_and_xls(read):
    inner = tree_of(word97(["inner"]))
    tree = tree_of(doc({"ObjectPool": {"_1": inner, "_2": attached("two")}}))
    tree["WordDocument"] += b"\x03\x6a\1\0\0\0\x03\x6a\2\0\0\0"
    assert children(read(compound(tree))) == [("two.rtf", "two"), (None, "inner")]
    sheet = substream(0x10, biff(0x5D, bytes(30) + b"\x0b\x0a\0\0"))
    tree = {"Workbook": xls(sheet), "MBD00000001": inner, "MBD00000A0B": attached("shown")}
    assert children(read(compound(tree))) == [("shown.rtf", "shown"), (None, "inner")]


def test_objects_and_actions_of_ppt(read):
    one, two = (compound(attached(name)) for name in ("one", "two"))
    objects = [holder(0xFCC, record(0xFC3, struct.pack("<6I", 1, 0, n, 0, n, 0))) for n in (3, 4)]
    program = record(0xFBA, "calc.exe".encode("utf-16-le"), options=0x10)
    link = holder(0xFD7, record(0xFD3, struct.pack("<I", 9)), program)
    macros = holder(0x7D0, record(0x3FF, record(0x400, struct.pack("<3I", 5, 1, 2)), options=0x1F))
    slide = record(0xBC1, struct.pack("<I", 4)) + record(0xFF3, struct.pack("<2IB7x", 0, 9, 2))
    packed = record(0x1011, struct.pack("<I", len(two)), zlib.compress(two), options=0x10)
    result = read(ppt(holder(0x409, *objects, link) + macros, slide, record(0x1011, one), packed))
    assert children(result) == [("two.rtf", "two"), ("one.rtf", "one")]
    assert active(result) == [("macro", "a VBA project"), ("launch", "calc.exe")]


def test_objects_of_open_document(read):
    one, two = (compound(attached(name)) for name in ("one", "two"))
    frames = "".join(f'<draw:object-ole xlink:href="./Object {n}"/>' for n in (2, 1))
    result = read(odf.zipped("text", odf.p(frames), parts={"Object 1": one, "Object 2": two}))
    assert children(result) == [("two.rtf", "two"), ("one.rtf", "one")]
    encoded = f"<office:binary-data>{base64.encodebytes(one).decode()}</office:binary-data>"
    result = read(odf.flat("text", odf.p(f"<draw:object-ole>{encoded}</draw:object-ole>")))
    assert children(result) == [("one.rtf", "one")]


def _with_links(*targets):
    return zipped(files(p("text")) | {"word/_rels/settings.xml.rels": external(*targets)})


def _launching_slide():
    deck = pptx.Presentation()
    shape = deck.slides.add_slide(deck.slide_layouts[0]).shapes[0]
    shape.click_action.hyperlink.address = "calc.exe"
    shape.click_action._hlink.set("action", "ppaction://program")
    return saved(deck)


def _other_book(sheets, path):
    return biff(0x1AE, struct.pack("<HHB", sheets, len(path), 0) + path)


def _doc_with_template(path):
    tree = tree_of(word97(["text"]))
    strings = struct.pack("<5H", 0xFFFF, 18, 0, 0, len(path)) + path.encode("utf-16-le")
    place = struct.pack("<II", len(tree["1Table"]), len(strings))
    tree["WordDocument"] = tree["WordDocument"][:0x19A] + place + tree["WordDocument"][0x1A2:]
    return compound(tree | {"1Table": tree["1Table"] + strings})


_DDE = '<externalLink><ddeLink ddeService="cmd" ddeTopic="/c calc"/></externalLink>'
_QUERY = f'<connections><connection><webPr url="{REMOTE}"/></connection></connections>'
_LINK = {"\x01Ole": struct.pack("<II24x", 0x02000001, 1) + REMOTE.encode("utf-16-le")}
_ODF_DDE = 'office:dde-application="cmd" office:dde-topic="/c calc" office:dde-item="A"'
_MODULE = (
    "<office:scripts><o:module xmlns:o='o' o:name='M'><o:source-code/></o:module></office:scripts>"
)
ACTIVE = {
    "renamed VBA project": (docx("", ("vbaProject", "a.dat", b"x")), "macro", "word/a.dat"),
    "macro sheet": (
        xlsx(worksheet(""), parts={"xl/macrosheets/a.xml": "<a/>"}),
        *("macro", "xl/macrosheets/a.xml"),
    ),
    "doc macros": (doc({"Macros": {"VBA": {"dir": b"x"}}}), "macro", "Macros"),
    "xls macro sheet": (
        xls(SHEET).replace(b"\0\0\2\0S1", b"\2\1\2\0S1"),
        *("macro", "the macro sheet S1"),
    ),
    "Basic": (
        odf.zipped("text", "", parts={"Basic/A/M.xml": "", "Basic/A/script-lb.xml": ""}),
        *("macro", "Basic/A/M.xml"),
    ),
    "flat Basic": (
        odf.flat("text", "").replace(b"<office:styles>", _MODULE.encode() + b"<office:styles>"),
        *("macro", "M"),
    ),
    "template": (_with_links(("attachedTemplate", REMOTE)), "external_reference", REMOTE),
    "spelled oddly": (
        zipped(
            files("")
            | {"_rels/a.rels": external(("frame", REMOTE)).replace("External", "&#69;xternal")}
        ),
        *("external_reference", REMOTE),
    ),
    "doc template": (_doc_with_template(REMOTE), "external_reference", REMOTE),
    "linked object": (doc({"ObjectPool": {"_1": _LINK}}), "external_reference", REMOTE),
    "web query": (
        xlsx(worksheet(""), parts={"xl/connections.xml": _QUERY}),
        *("external_reference", REMOTE),
    ),
    "xls link": (
        xls(SHEET, settings=_other_book(1, b"\1\1Cdata\3a.xls")),
        *("external_reference", "C:\\data\\a.xls"),
    ),
    "linked section": (
        odf.zipped("text", f'<text:section-source xlink:href="{REMOTE}?a&amp;b"/>'),
        *("external_reference", f"{REMOTE}?a&b"),
    ),
    "xlsx DDE": (
        xlsx(worksheet(""), parts={"xl/externalLinks/a.xml": _DDE}),
        *("dde", "cmd|/c calc"),
    ),
    "xlsb DDE": (
        xlsb(b"", {"xl/externalLinks/a.bin": brt(360, b"\1\0" + wide("cmd") + wide("/c calc"))}),
        *("dde", "cmd|/c calc"),
    ),
    "xls DDE": (
        xls(SHEET, settings=_other_book(0, b"cmd\3/c calc") + biff(0x23, b"\2\0\0\0\0\0\1\0A\0\0")),
        *("dde", "cmd|/c calc"),
    ),
    "odt DDE": (odf.flat("text", f"<office:dde-source {_ODF_DDE}/>"), "dde", "cmd|/c calc|A"),
    "pptx launch": (_launching_slide(), "launch", "calc.exe"),
    "odp launch": (
        odf.zipped(
            "presentation",
            odf.slide(
                '<presentation:event-listener presentation:action="execute" xlink:href="a"/>'
            ),
        ),
        *("launch", "a"),
    ),
    "script": (
        doc({"ObjectPool": {"_1": package_object("C:\\a.vbs", rtf("x"), label="a.pdf")}}),
        *("executable", "a.vbs"),
    ),
}


@pytest.mark.parametrize("case", ACTIVE)
def test_active_content(read, case):
    data, *found = ACTIVE[case]
    assert active(read(data)) == [tuple(found)]


def test_ordinary_links_and_templates_are_not_active(read):
    local = "file:///C:\\Templates\\Normal.dotm"
    for data in (
        _with_links(("hyperlink", REMOTE), ("attachedTemplate", local)),
        _doc_with_template("C:\\Normal.dot"),
        odf.zipped("text", odf.p(f'href <text:a xlink:href="{REMOTE}">DDE(</text:a>')),
        (FILES / "report.xls").read_bytes(),
        (FILES / "harvest.ppt").read_bytes(),
    ):
        assert active(read(data)) == []
