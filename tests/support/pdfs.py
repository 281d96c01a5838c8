"""Small PDFs, object by object, and ways to look at what was read from them."""

import pymupdf

from generators.writers.pdf import HELVETICA, Pdf, show


def of_pages(*texts):
    pdf = Pdf()
    for text in texts:
        pdf.text_page(text)
    return pdf


def utf16(text):
    return f"<FEFF{text.encode('utf-16-be').hex()}>"


def add_scan(pdf, label=""):
    """A page that is one picture, and whatever `label` draws."""
    entries = "/Subtype/Image/Width 64/Height 64/ColorSpace/DeviceGray/BitsPerComponent 8"
    image = pdf.stream([bytes(range(64)) * 64], entries)
    pdf.page(pdf.stream("q 612 0 0 792 0 0 cm /X Do Q " + label), f"/XObject<</X {image}>>")


def add_noise(pdf):
    pdf.page(pdf.encoded(b"\x78\xda" + b"\xff" * 200, "/Filter/FlateDecode"))


def add_mapped(pdf, words, gap=0):
    """A line of glyphs, from left to right, each standing for a letter of `words`.

    The words are `gap` thousandths of the font's size apart, and no space is drawn.
    """
    codes = {letter: code for code, letter in enumerate(dict.fromkeys("".join(words)), 65)}
    pairs = " ".join(f"<{code:02X}> <{ord(letter):04X}>" for letter, code in codes.items())
    cmap = pdf.stream(
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
        "1 begincodespacerange <00> <FF> endcodespacerange\n"
        f"{len(codes)} beginbfchar {pairs} endbfchar\n"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    drawn = f" {-gap} ".join(f"<{bytes(map(codes.get, word)).hex()}>" for word in words)
    content = pdf.stream(f"BT /F2 12 Tf 72 720 Td [{drawn}] TJ ET")
    pdf.page(content, font=pdf.add(f"<<{HELVETICA}/ToUnicode {cmap}>>"))


def annotated(pdf, *annotations):
    pdf.page(pdf.stream(show("Body")), entries=f"/Annots[{' '.join(annotations)}]")
    return pdf


def encrypted(data, method="AES_256", **passwords):
    with pymupdf.open(stream=data) as pdf:
        return pdf.tobytes(encryption=getattr(pymupdf, f"PDF_ENCRYPT_{method}"), **passwords)


def texts(result):
    assert result.status == "ok", result
    return [result.text[page.start : page.end] for page in result.pages]


def warned(result):
    return [(warning.code, warning.pages) for warning in result.warnings]


def attempts(result):
    return [(attempt.reader, attempt.outcome) for attempt in result.attempts]


def at(x, y, text, size=10, font="F1"):
    """Text whose baseline starts `x` points from the left of the page and `y` from its top."""
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({text}) Tj ET\n"


def stacked(x, y, lines, size=10):
    return "".join(at(x, y + 1.2 * size * n, line, size) for n, line in enumerate(lines))


def rule(x0, y0, x1, y1):
    return f"{x0} {792 - y0} m {x1} {792 - y1} l S\n"


def filled(colour, x, y, width, height):
    return f"q {colour} rg {x} {792 - y - height} {width} {height} re f Q\n"


def drawn(content, face="Helvetica-Bold", **page):
    """A PDF of one page, whose font F2 has that face."""
    pdf = Pdf()
    pdf.page(
        pdf.stream(content), font=pdf.add(f"<<{HELVETICA.replace('Helvetica', face)}>>"), **page
    )
    return pdf.save()
