"""The OCR step: the words on some pages of a picture or a PDF."""

import math
from collections.abc import Iterator
from difflib import SequenceMatcher

from PIL import Image

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pictures import arranging, decoding
from sandboxx_guest.readers.pictures.recognition import Recogniser, confidence, letters

_DPI = 300
_LARGE = 100 << 20  # a picture that takes this much needs the models' memory to be decoded
_LEAST_PAGE, _LEAST_LINE = 60, 40  # confidence
_LEAST_LETTERS = 3  # of the longest line
_LONGEST_STAMP = 1000  # more real text than this is a layer that OCR was asked to replace
_DOUBT = "OCR found no words that it is sure of; is it a photo, or in a script with no model?"
_SOME_DOUBT = "OCR left out lines that it is not sure of"


def read(document: Document, out: Output) -> None:
    recogniser = Recogniser(out.job["languages"])
    if document.format == "pdf":
        _read_pdf(document, out, recogniser)
        return
    pictures = decoding.Pictures(document)
    for number in out.pages(pictures.page_count):
        with out.page(number):
            if pictures.turn_to(number - 1) > _LARGE:
                recogniser.unload()
            out.add(arranging.blocks_of(_rows(pictures.grey(), recogniser, out)))


def _read_pdf(document: Document, out: Output, recogniser: Recogniser) -> None:
    from sandboxx_guest.readers.pdf.for_ocr import PdfPictures

    pdf = PdfPictures(document, out)
    for number in out.pages(pdf.page_count):
        with out.page(number):
            sides = [max(side, 1) / 72 for side in pdf.size(number - 1)]
            dpi = min(
                _DPI,
                math.sqrt(decoding.OCR_PIXELS / math.prod(sides)),
                decoding.OCR_SIDE / max(sides),
            )
            width, height, pixels = pdf.picture(number - 1, max(int(dpi), 1))
            picture = Image.frombytes("L", (width, height), pixels)
            stamp = pdf.text(number - 1)
            stamp = stamp if len(stamp) <= _LONGEST_STAMP else ""
            if rows := _rows(picture, recogniser, out, stamp):  # or the host keeps what it has
                unseen = list(_put_in_stamp(stamp, rows))
                out.add([*arranging.blocks_of(rows), *unseen, *pdf.asides(number - 1)])


def _rows(
    picture: Image.Image, recogniser: Recogniser, out: Output, stamp: str = ""
) -> list[arranging.Row]:
    darkest, lightest = picture.getextrema()
    if darkest == lightest:  # a blank page
        return []
    reading = recogniser.read(picture)
    sure = [line for line in reading.lines if confidence(line) >= _LEAST_LINE]
    kept, found = (sum(map(letters, lines)) for lines in (sure, reading.lines))
    if reading.confidence < _LEAST_PAGE or max(map(letters, sure), default=0) < _LEAST_LETTERS:
        out.warn("no_text_layer", _DOUBT)
        return []
    if found - kept - sum(map(str.isalnum, stamp)) > max(found // 20, 10):
        out.warn("no_text_layer", _SOME_DOUBT)
    return arranging.rows_of(sure)


def _put_in_stamp(stamp: str, rows: list[arranging.Row]) -> Iterator[Block]:
    """A stamp's own letters replace OCR's reading of them. Yields the lines that OCR missed."""
    pieces = [piece for row in rows for piece in row]
    seen = "".join("".join(piece.text for piece in pieces).split())
    for line in stamp.split("\n"):
        if "\ufffd" in line or "".join(line.split()) in seen:
            continue
        alike = [SequenceMatcher(None, piece.text, line, autojunk=False) for piece in pieces]
        scores = [match.ratio() if match.quick_ratio() > 0.7 else 0 for match in alike]
        if max(scores) > 0.7:
            pieces[scores.index(max(scores))].text = line
        else:
            yield Paragraph(line)
