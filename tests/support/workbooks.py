"""Small Excel files, built part by part and record by record."""

import io
import struct
import zipfile

import xlsxwriter

from support.docx_builder import zipped

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def written(fill, **options):
    """An xlsx as XlsxWriter saves it, after `fill(workbook)`."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, **options}) as workbook:
        fill(workbook)
    return buffer.getvalue()


def report(workbook):
    """A little of everything. LibreOffice made readers/files/report.xls from this."""
    sheet = workbook.add_worksheet("Sales")
    sheet.write_row("A1", ["Region", None, "Share", "Day", "Größe"])
    sheet.write("A2", "North")
    sheet.write("C2", 0.256, workbook.add_format({"num_format": "0.0%"}))
    sheet.write("D2", 45000, workbook.add_format({"num_format": "yyyy-mm-dd"}))
    sheet.write_formula("E2", "=6*7", None, 42)
    sheet.write_comment("A2", "A comment")
    sheet.insert_textbox("G1", "A text box")
    sheet.set_header('&L&"Arial,Bold"&14A header')
    sheet.set_footer("&CR&&D footer&R&P")
    chart = workbook.add_chart({"type": "bar"})
    chart.add_series({"values": "=Sales!$C$2:$C$2"})
    chart.set_title({"name": "A chart title"})
    sheet.insert_chart("G12", chart)
    hidden = workbook.add_worksheet("Hidden")
    hidden.write("B1", "A secret")
    hidden.hide()


def replaced(package, *pairs):
    """The package with each (old, new) text replaced in all of its parts."""
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for old, new in pairs:
        assert any(old.encode() in data for data in parts.values())
        parts = {name: data.replace(old.encode(), new.encode()) for name, data in parts.items()}
    return zipped(parts)


def links(*targets):
    """A relationships part from (kind, target) pairs, with the ids r0, r1 and so on."""
    items = "".join(
        f'<Relationship Id="r{number}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets)
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{items}</Relationships>'


def worksheet(rows, before="", after=""):
    return f'<worksheet xmlns="{MAIN}">{before}<sheetData>{rows}</sheetData>{after}</worksheet>'


def xlsx(*sheets, parts=(), space=MAIN):
    """A workbook with these sheet parts, named S1, S2 and so on."""
    numbers = range(1, len(sheets) + 1)
    entries = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="r{n - 1}"/>' for n in numbers)
    workbook = f'<workbook xmlns="{space}" xmlns:r="{LINKS}"><sheets>{entries}</sheets></workbook>'
    return zipped(
        {
            "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": workbook,
            "xl/_rels/workbook.xml.rels": links(*(("worksheet", f"s{n}.xml") for n in numbers)),
            **{f"xl/s{n}.xml": sheet for n, sheet in zip(numbers, sheets, strict=True)},
            **dict(parts),
        }
    )


def _seven_bits(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])


def brt(kind, data=b""):
    return _seven_bits(kind) + _seven_bits(len(data)) + data


def wide(text):
    data = text.encode("utf-16-le")
    return struct.pack("<I", len(data) // 2) + data


def xlsb(sheet, parts=(), date1904=False):
    entry = brt(156, bytes(8) + wide("r0") + wide("Binary"))
    return zipped(
        {
            "_rels/.rels": links(("officeDocument", "xl/workbook.bin")),
            "xl/workbook.bin": brt(131) + brt(153, struct.pack("<I", date1904)) + entry,
            "xl/_rels/workbook.bin.rels": links(("worksheet", "s1.bin")),
            "xl/s1.bin": sheet,
            **dict(parts),
        }
    )


def biff(kind, data=b""):
    return struct.pack("<HH", kind, len(data)) + data


def substream(kind, records, version=0x600):
    return biff(0x809, struct.pack("<HH12x", version, kind)) + records + biff(0x0A)


def xls(*sheets, settings=b"", version=0x600, shift=0):
    """A workbook stream with these substreams as S1, S2 and so on; `shift` spoils their offsets."""

    def head(offsets):
        flags = b"\0" if version == 0x600 else b""
        entries = b"".join(
            biff(0x85, struct.pack("<IHB", offset + shift, 0, 2) + flags + b"S%d" % number)
            for number, offset in enumerate(offsets, 1)
        )
        return substream(5, settings + entries, version)

    start = len(head([0] * len(sheets)))
    offsets = [start + sum(map(len, sheets[:count])) for count in range(len(sheets))]
    return head(offsets) + b"".join(sheets)
