import random
import struct
import zlib

import pytest
from PIL import Image, ImageChops, ImageOps

from support.scans import ENGLISH, pdf_of, printed, saved, scanned

PAGE = scanned()
RUSSIAN = (
    "Паром отходит от северного причала каждое утро и возвращается до вечернего прилива."
    " Билеты продаются в маленькой деревянной кассе около стены старой гавани."
    " Расписание: Harbour Ferry Lines."
)
GERMAN = (
    "Die Fähre fährt täglich früh vom nördlichen Steg ab und kehrt spätestens am Abend zurück."
    " Fahrkarten für Gäste gibt es im kleinen Büro neben der großen Hafenmauer."
)
CHINESE = "渡船每天早上从北边的码头出发，傍晚以前返回。"
CHINESE += "带自行车的乘客请先上船，车票在港口旁边的办公室出售。"


def warned(result):
    return [(notice.code, notice.pages) for notice in result.warnings]


def test_a_tiff_of_pages_as_they_come_from_cameras_and_scanners(read):
    shadow = Image.linear_gradient("L").resize(PAGE.size).point(lambda level: 90 + level * 0.6)
    pages = [
        PAGE.rotate(90, expand=True),
        PAGE.rotate(180),
        ImageChops.multiply(PAGE.rotate(7, Image.BICUBIC, fillcolor=255), shadow),
        ImageOps.invert(PAGE),
        Image.new("L", PAGE.size, 255),
    ]
    result = read(saved(pages[0], "TIFF", save_all=True, append_images=pages[1:]))
    texts = [result.text[page.start : page.end].split() for page in result.pages]
    assert texts == [ENGLISH.split()] * 4 + [[]]
    assert ({page.reader for page in result.pages}, result.warnings) == ({"tesseract"}, ())
    assert [attempt.reader for attempt in result.attempts] == ["pillow", "tesseract"]


def test_scripts_need_no_flag(read):
    pages = [scanned(f"<p>{text}</p>") for text in (GERMAN, RUSSIAN, CHINESE * 2)]
    result = read(pdf_of(*pages))
    german, russian, chinese = (result.text[page.start : page.end] for page in result.pages)
    assert (german.split(), russian.split()) == (GERMAN.split(), RUSSIAN.split())
    assert "每天早上从北边的码头出发" in chinese


def test_a_ruled_table_with_a_dark_header_keeps_every_cell(read):
    header = ["Place", "Item", "Count", "Price"]
    items = ["Paper", "Thread", "Glue", "Board", "Linen", "Needle", "Press", "Knife"]
    rows = [
        [str(n + 2), item, str(20 + 3 * n), f"{137 * n + 115}.50"] for n, item in enumerate(items)
    ]
    cells = [("th", header), *(("td", row) for row in rows)]
    table = "".join("<tr>" + "".join(f"<{t}>{c}</{t}>" for c in row) + "</tr>" for t, row in cells)
    style = "table {border-collapse: collapse} td, th {border: 1px solid black; padding: 2px 14px}"
    style += " th {background-color: #444; color: white}"
    html = f"<style>{style}</style><p>Please pay within thirty days.</p><table>{table}</table>"
    result = read(saved(scanned(html, size=(420, 300))))
    assert [line.split() for line in result.text.split("\n")[-9:]] == [header, *rows]


def test_the_small_print_of_a_screenshot(read):
    result = read(saved(scanned(f'<p style="font-size: 8px">{ENGLISH}</p>' * 2, dpi=72)))
    assert result.text.split() == ENGLISH.split() * 2


def test_coarse_latin_words_do_not_turn_into_their_cyrillic_twins(read):
    lines = "".join(f"<p>Line {n} - Col 1 &nbsp; Cel Pol Hol Ocl {n}</p>" for n in range(5))
    page = scanned(f'<div style="font-family:serif">{lines}</div>', dpi=72)
    text = read(saved(page.point(lambda level: 255 * (level > 150)))).text
    assert "Line 1" in text and "".join(filter(str.isalpha, text)).isascii()


@pytest.mark.parametrize("kind", ["png", "jpeg", "tiff", "webp", "bmp", "gif"])
def test_each_format_is_decoded_upright_and_in_proportion(kind):
    """In this process: the file is our own, and OCR would tell no more."""
    from sandboxx_guest.containers.document import Document
    from sandboxx_guest.readers.pictures.decoding import Pictures

    exif = Image.Exif()
    exif[0x0112] = 6
    data = {
        "png": lambda: saved(Image.merge("LA", (Image.new("L", PAGE.size), ImageOps.invert(PAGE)))),
        "jpeg": lambda: saved(PAGE.rotate(90, expand=True), "JPEG", exif=exif),
        "tiff": lambda: saved(PAGE.reduce((1, 2)), "TIFF", dpi=(200, 100)),
    }.get(kind, lambda: saved(PAGE, kind))()
    document = Document(data)
    document.format = kind
    pictures = Pictures(document)
    pictures.turn_to(0)
    grey = pictures.grey()
    assert grey.size == PAGE.size
    assert ImageChops.difference(grey, PAGE).reduce(20).getextrema()[1] < 30


def test_only_scanned_pages_of_a_pdf_are_read_and_a_stamp_appears_once(read):
    result = read(pdf_of(f"<p>{GERMAN}</p>", PAGE, stamp="Il1-O0O-0004217"), to="markdown")
    assert [page.reader for page in result.pages] == ["pymupdf", "tesseract"]
    scan = result.text[result.pages[1].start :]
    assert ([part.split() for part in scan.split("\n\n")], result.warnings) == (
        [ENGLISH.split(), ["Il1-O0O-0004217"]],
        (),
    )


def test_a_table_keeps_its_rows(read):
    rows = [["Item", "Count", "Price"], ["Rope", "12", "8.45"], ["Paint", "", "31.00"]]
    rows += [["Brass hooks", "40", "2.75"], ["Canvas", "3", "19.90"]]
    pdf = printed("")
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            pdf[0].insert_text((30 + 130 * across, 40 + 22 * down), cell)
    result = read(pdf.tobytes(), ocr="always", ocr_language="Latin")
    assert [line.split("\t") for line in result.text.split("\n")] == rows
    assert result.pages[0].reader == "tesseract"


def test_what_is_no_writing_gives_a_warning_and_no_words(read):
    blobs = Image.frombytes("L", (60, 40), random.Random(3).randbytes(2400))
    result = read(saved(blobs.resize((600, 400), Image.BICUBIC)))
    assert (result.status, result.text, warned(result)) == ("ok", "", [("no_text_layer", (1,))])


def test_never_and_missing_data_warn_of_the_page(read):
    never = read(saved(PAGE), ocr="never")
    assert (never.text, warned(never), len(never.attempts)) == ("", [("no_text_layer", (1,))], 1)
    missing = read(pdf_of(PAGE, PAGE, stamp="Stamp"), ocr_language="qqq")
    assert (missing.status, missing.text) == ("ok", "Stamp\n\nStamp")
    assert warned(missing) == [("no_text_layer", (1, 2))]
    assert "apt-get install tesseract-ocr-qqq" in missing.warnings[0].message


def test_a_picture_of_billions_of_pixels_is_refused_from_its_header(read):
    data = bytearray(saved(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    result = read(bytes(data))
    assert (result.reason, len(result.attempts)) == ("too_large", 1)


def test_metadata(read):
    exif = Image.Exif()
    exif.update({0x013B: "Harbour office", 0x0132: "2026:03:01 09:30:00"})
    result = read(saved(PAGE, "JPEG", exif=exif), ocr="never")
    assert result.metadata == {"author": "Harbour office", "modified": "2026-03-01T09:30:00"}
