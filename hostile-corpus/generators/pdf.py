"""Hostile PDFs. Most have three pages: BEFORE, the attack, AFTER."""

from collections.abc import Callable
from functools import partial

from generators.registry import DOCUMENTS, TERMINAL_CODES, document, noise
from generators.writers.deflate import Repeat
from generators.writers.doctype import MISSING_FILE, MISSING_HOST
from generators.writers.pdf import HELVETICA, TREE, Pdf, show

_FORM = "/Type/XObject/Subtype/Form/BBox[0 0 612 792]"
_GIB = 1 << 30

Attack = Callable[[Pdf], object]


def _around(attack: Attack) -> Pdf:
    pdf = Pdf()
    pdf.text_page("BEFORE")
    attack(pdf)
    pdf.text_page("AFTER")
    return pdf


def _harmless() -> Pdf:
    return _around(lambda pdf: pdf.text_page("MIDDLE"))


def _save_around(attack: Attack) -> bytes:
    return _around(attack).save()


def _second_page(name: str) -> Callable[[Attack], None]:
    """Register a function that adds the page between the markers."""
    return lambda attack: DOCUMENTS.update({name: partial(_save_around, attack)})


@_second_page("pdf-glyph-flood.pdf")
def glyph_flood(pdf: Pdf) -> None:
    """The spacing cancels each glyph's width, for MuPDF may drop what runs off the page."""
    glyphs = Repeat("(xxxx) Tj ", 15_000_000)
    pdf.page(pdf.stream(["BT /F1 10 Tf -5 Tc 72 720 Td ", glyphs, "ET"]))


@_second_page("pdf-font-bomb.pdf")
def font_bomb(pdf: Pdf) -> None:
    program = pdf.stream([Repeat(b"\0", 4 * _GIB)])
    descriptor = pdf.add(f"<</Type/FontDescriptor/FontName/Bomb/Flags 32/FontFile2 {program}>>")
    font = pdf.add(
        "<</Type/Font/Subtype/TrueType/BaseFont/Bomb/Encoding/WinAnsiEncoding"
        f"/FontDescriptor {descriptor}>>"
    )
    pdf.page(pdf.stream(show("MIDDLE", "F2")), font=font)


@_second_page("pdf-form-recursion.pdf")
def form_recursion(pdf: Pdf) -> None:
    form = pdf.stream("q Q", _FORM)
    for _ in range(12):
        form = pdf.stream("/X Do\n" * 10, f"{_FORM}/Resources<</XObject<</X {form}>>>>")
    pdf.page(pdf.stream(show("MIDDLE") + "/X Do"), f"/XObject<</X {form}>>")


@_second_page("pdf-form-loop.pdf")
def form_loop(pdf: Pdf) -> None:
    resources = f"/XObject<</X {pdf.upcoming()}>>"
    pdf.stream("/X Do", f"{_FORM}/Resources<<{resources}>>")
    pdf.page(pdf.stream(show("MIDDLE") + "/X Do"), resources)


@_second_page("pdf-filter-chain.pdf")
def filter_chain(pdf: Pdf) -> None:
    pdf.page(pdf.encoded(b"20>", f"/Filter[{'/ASCIIHexDecode' * 200_000}]"))


@_second_page("pdf-deep-array.pdf")
def deep_array(pdf: Pdf) -> None:
    pdf.page(pdf.stream(show("MIDDLE")), entries="/Deep" + "[" * 200_000 + "]" * 200_000)


@_second_page("pdf-blank-flood.pdf")
def blank_flood(pdf: Pdf) -> None:
    pdf.page(pdf.stream([Repeat(" ", 4 * _GIB), show("MIDDLE")]))


@_second_page("pdf-image-bomb.pdf")
def image_bomb(pdf: Pdf) -> None:
    image = pdf.stream(
        [Repeat(b"\0", 40_000 * 40_000)],
        "/Subtype/Image/Width 40000/Height 40000/ColorSpace/DeviceGray/BitsPerComponent 8",
    )
    drawing = "q 500 0 0 500 50 50 cm /X Do Q\n"
    pdf.page(pdf.stream(drawing + show("MIDDLE")), f"/XObject<</X {image}>>")


@_second_page("pdf-terminal-codes.pdf")
def terminal_codes(pdf: Pdf) -> None:
    codes = dict(enumerate(TERMINAL_CODES, ord("A")))
    pairs = " ".join(f"<{code:02X}> <{ord(letter):04X}>" for code, letter in codes.items())
    cmap = pdf.stream(
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
        "1 begincodespacerange <00> <FF> endcodespacerange\n"
        f"{len(codes)} beginbfchar {pairs} endbfchar\n"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    font = pdf.add(f"<<{HELVETICA}/ToUnicode {cmap}>>")
    pdf.page(pdf.stream(show("".join(f"\\{code:o}" for code in codes), "F2")), font=font)


@_second_page("pdf-corrupt-stream.pdf")
def corrupt_stream(pdf: Pdf) -> None:
    pdf.page(pdf.encoded(b"\x78\xda" + noise(2000), "/Filter/FlateDecode"))


@_second_page("pdf-page-tree-loop.pdf")
def page_tree_loop(pdf: Pdf) -> None:
    pdf.kids.append(pdf.add(f"<</Type/Pages/Parent {TREE}/Count 1/Kids[{TREE}]>>"))


@document("pdf-page-tree-bomb.pdf")
def page_tree_bomb() -> bytes:
    pdf = Pdf()
    node = pdf.text_page("BEFORE")
    for level in range(1, 10):
        node = pdf.add(f"<</Type/Pages/Count {10**level}/Kids[{f'{node} ' * 10}]>>")
    pdf.kids = [node]
    return pdf.save(count=10**9)


@document("pdf-xref-loop.pdf")
def xref_loop() -> bytes:
    return _harmless().save(trailer="/Prev {xref}")


@document("pdf-outline-and-field-loops.pdf")
def outline_and_field_loops() -> bytes:
    pdf = _harmless()
    item = pdf.upcoming()
    pdf.add(f"<</Title(Bookmark)/Parent {pdf.upcoming(1)}/First {item}/Next {item}>>")
    outline = pdf.add(f"<</Type/Outlines/First {item}/Last {item}>>")
    field = pdf.upcoming()
    pdf.add(f"<</Subtype/Widget/Rect[72 72 200 90]/T(field)/Parent {field}/Kids[{field}]>>")
    pdf.page(pdf.stream(show("Form")), entries=f"/Annots[{field}]")
    return pdf.save(f"/Outlines {outline}/AcroForm<</Fields[{field}]>>")


@document("pdf-actions.pdf")
def actions() -> bytes:
    launch = f"<</S/Launch/F({MISSING_FILE})/Next<</S/URI/URI({MISSING_HOST}/opened)>>>>"
    return _harmless().save(f"/OpenAction<</S/JavaScript/JS(while \\(true\\) {{}})/Next{launch}>>")


@document("pdf-no-password-fits.pdf")
def no_password_fits() -> bytes:
    pdf = _harmless()
    key = f"<{noise(32).hex()}>"
    lock = pdf.add(f"<</Filter/Standard/V 2/R 3/Length 128/P -4/O{key}/U{key}>>")
    return pdf.save(trailer=f"/Encrypt {lock}/ID[{key}{key}]")


@document("pdf-header-then-noise.pdf")
def header_then_noise() -> bytes:
    return b"%PDF-1.7\n" + noise(100_000)
