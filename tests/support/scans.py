"""Pages of print, as pictures."""

import io

import pymupdf
from PIL import Image

ENGLISH = (
    "The ferry leaves the northern pier every morning at seven and returns before the evening"
    " tide. Passengers with bicycles should board first, and dogs must stay on the upper deck."
    " Tickets are sold at the small wooden office beside the harbour wall."
)


def printed(html=f"<p>{ENGLISH}</p>", size=(420, 200)):
    """A one-page PDF."""
    pdf = pymupdf.open()
    page = pdf.new_page(width=size[0], height=size[1])
    page.insert_htmlbox(page.rect + (24, 24, -24, -24), html)  # noqa: RUF005
    return pdf


def scanned(*arguments, dpi=200, **options):
    pixmap = printed(*arguments, **options)[0].get_pixmap(dpi=dpi, colorspace="gray")
    return Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def pdf_of(*pages, stamp=None):
    """A page for each picture, and for each text."""
    pdf = pymupdf.open()
    for content in pages:
        if isinstance(content, str):
            pdf.insert_pdf(printed(content))
            continue
        page = pdf.new_page(width=420, height=200)
        page.insert_image(page.rect, stream=saved(content))
        if stamp:
            page.insert_text((24, 190), stamp, fontsize=9)
    return pdf.tobytes(deflate=True)
