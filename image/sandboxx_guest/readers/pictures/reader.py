"""A picture as a document. It has pages and metadata; its text is OCR's to find."""

from contextlib import suppress
from datetime import datetime

from PIL import ExifTags, Image

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pictures.decoding import Pictures

# By our key: the EXIF tag, and the keyword of a PNG's text chunk.
_FACTS = {
    "title": (ExifTags.Base.ImageDescription, "Title"),
    "author": (ExifTags.Base.Artist, "Author"),
    "application": (ExifTags.Base.Software, "Software"),
}


def read(document: Document, out: Output) -> None:
    pictures = Pictures(document)
    pictures.turn_to(0)
    if out.wants_details:
        with out.part("the metadata"):
            _metadata(pictures.file, out)
    for number in out.pages(pictures.page_count):
        with out.page(number):
            pictures.turn_to(number - 1)
            out.warn("no_text_layer", "it is a picture, whose words only OCR can read")


def _metadata(file: Image.Image, out: Output) -> None:
    exif = Image.Image.getexif(file)  # a PNG's own method would decode all its pixels
    for key, (tag, keyword) in _FACTS.items():
        if isinstance(value := exif.get(tag) or file.info.get(keyword), str):
            out.metadata(**{key: value})
    taken = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    for key, value in (("created", taken), ("modified", exif.get(ExifTags.Base.DateTime))):
        with suppress(ValueError):
            out.metadata(**{key: datetime.strptime(str(value).strip("\0 "), "%Y:%m:%d %H:%M:%S")})
