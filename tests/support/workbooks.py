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


ROW = brt(0, bytes(17))


def cell(kind, column, value, style=0):
    return brt(kind, struct.pack("<II", column, style) + value)


def xlsb(sheet, parts=(), date1904=False, state=0, settings=b""):
    entry = brt(156, struct.pack("<I4x", state) + wide("r0") + wide("Binary")) + settings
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


WORKSHEET, CHART = 0x10, 0x20


def number(row, column, value, style=0):
    return biff(0x203, struct.pack("<HHHd", row, column, style, value))


def string(text, length="H"):
    data = text.encode("utf-16-le")
    return struct.pack(f"<{length}B", len(data) // 2, 1) + data


def sheet(*records, version=0x600):
    return substream(WORKSHEET, b"".join(records), version)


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


def xlsb_sample():
    """A hidden sheet with a merge, a link, raised and struck-out text, and hidden cells."""
    fonts = [brt(43, struct.pack("<4H", 0, *font)) for font in ((0, 0, 0), (0, 0, 1), (8, 0, 0))]
    styles = [brt(47, struct.pack("<3H", 0, 0, font)) for font in (0, 2)]
    power = brt(19, b"\1" + wide("106") + struct.pack("<IHH", 1, 2, 1))
    records = [
        brt(60, struct.pack("<4IH", 2, 2, 0, 0, 1)),
        ROW + cell(6, 0, wide("Wide")) + cell(6, 2, wide("Site")),
        brt(0, struct.pack("<I7xB", 1, 0x10)) + cell(7, 0, bytes(4)),
        cell(5, 1, struct.pack("<d", 100), style=1) + cell(9, 2, bytes(18)),
        brt(176, struct.pack("<4I", 0, 0, 0, 1)),
        brt(494, struct.pack("<4I", 0, 0, 2, 2) + wide("r1") + wide("top")),
    ]
    related = links(
        ("comments", "c.bin"), ("hyperlink", 'https://example.org/" TargetMode="External')
    )
    parts = {
        "xl/styles.bin": b"".join([*fonts, brt(617), *styles, brt(618)]),
        "xl/sharedStrings.bin": power,
        "xl/c.bin": brt(635, bytes(20)) + brt(637, b"\0" + wide("Note")),
        "xl/_rels/s1.bin.rels": related,
    }
    return xlsb(b"".join(records), parts, state=1, settings=brt(157, bytes(24) + b"\1\0"))


def formula(column, result, style=0, flags=0):
    return biff(0x06, struct.pack("<HHH8sH6x", 0, column, style, result, flags))


def check_box(row, caption, checked):
    anchor = struct.pack("<HHI9H", 0, 0xF010, 18, 0, 1, 0, row - 1, 240, 2, 0, row + 1, 10)
    kind = struct.pack("<3H16x", 0x15, 18, 0x0B) + struct.pack("<3H6x", 0x12, 8, checked)
    text = biff(0x1B6, struct.pack("<10xH6x", len(caption))) + biff(0x3C, b"\0" + caption.encode())
    return biff(0xEC, struct.pack("<HHI8x", 2, 0xF00A, 8) + anchor) + biff(0x5D, kind) + text


def xls_samples():
    """Much as `xlsb_sample`, with check boxes; then Excel 95 and Excel 2."""
    fonts = [
        biff(0x31, struct.pack("<5H", 0, flags, 0, 0, up)) for flags, up in ((0, 0), (0, 1), (8, 0))
    ]
    styles = [biff(0xE0, struct.pack("<H18x", font)) for font in (0, 2)]
    power = biff(0xFC, bytes(8) + struct.pack("<HBH3sHH", 3, 8, 1, b"106", 2, 1))
    address = "https://example.org/\0".encode("utf-16-le")
    moniker = bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b") + struct.pack("<I", len(address))
    records = [
        biff(0x7D, struct.pack("<5H", 2, 2, 0, 0, 1)) + biff(0x208, struct.pack("<H10xH", 1, 0x20)),
        *(
            biff(0x204, struct.pack("<3H", 0, at, 0) + string(t))
            for at, t in ((0, "Wide"), (2, "Site"))
        ),
        biff(0xFD, struct.pack("<3HI", 1, 0, 0, 0)) + number(1, 1, 100, style=1),
        formula(3, bytes(8), flags=2),
        check_box(3, "Lunch", 0) + check_box(4, "Parking", 1),
        biff(0xE5, struct.pack("<5H", 1, 0, 0, 0, 1)),
        biff(0x1B8, struct.pack("<4H20xI", 0, 0, 2, 2, 3) + moniker + address),
    ]
    yield xls(sheet(*records), settings=b"".join([*fonts, *styles, power]))
    rich = biff(0xD6, struct.pack("<4H3s3B", 0, 0, 0, 3, b"106", 1, 2, 1))
    yield xls(sheet(rich, version=0x500), settings=b"".join(fonts), version=0x500)
    yield biff(9, b"\2\0\x10\0") + biff(0x1E, b"\0020%") + biff(4, bytes(7) + b"\3old") + biff(0x0A)
