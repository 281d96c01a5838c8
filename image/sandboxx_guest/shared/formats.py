"""Which readers read which format, in order. Standard library only.

Each reader's name maps to a module of `readers/` with `read(document, out)`. The host accepts no
format or reader name that is not here.
"""

PICTURES = ("png", "jpeg", "tiff", "webp", "bmp", "gif")

READERS: dict[str, dict[str, str]] = {
    "pdf": {"pymupdf": "pdf.reader", "pdf_oxide": "pdf.oxide"},
    "docx": {"docx_xml": "word.docx.reader", "office_oxide": "common.office_oxide"},
    "doc": {"office_oxide": "word.doc.reader", "anydoc": "word.anydoc"},
    "rtf": {"rtf_text": "word.rtf.reader", "anydoc": "word.anydoc"},
    "xlsx": {"xlsx_xml": "sheets.xlsx", "office_oxide": "common.office_oxide"},
    "xlsb": {"xlsb_records": "sheets.xlsb", "office_oxide": "common.office_oxide"},
    "xls": {"xlrd": "sheets.xls", "office_oxide": "common.office_oxide"},
    "pptx": {"pptx_xml": "slides.pptx", "office_oxide": "common.office_oxide"},
    "ppt": {"office_oxide": "slides.ppt", "anydoc": "slides.ppt_anydoc"},
    "odt": {"odf_xml": "opendocument.reader", "anydoc": "common.anydoc"},
    "ods": {"odf_xml": "opendocument.reader", "calamine": "opendocument.calamine"},
    "odp": {"odf_xml": "opendocument.reader", "anydoc": "common.anydoc"},
    "odg": {"odf_xml": "opendocument.reader"},
    "wordml": {"wordml_xml": "word.wordml"},
    "spreadsheetml": {"spreadsheetml_xml": "sheets.spreadsheetml"},
    "eml": {"email": "mail.eml"},
    "mhtml": {"email": "mail.eml"},
    "mbox": {"mbox": "mail.mbox"},
    "msg": {"msg_streams": "mail.msg"},
    "tnef": {"tnef_records": "mail.tnef"},
    "zip": {"zip_entries": "archives.zip"},
    "tar": {"tarfile": "archives.tar"},
    **{name: {"decompressor": "archives.compressed"} for name in ("gz", "bz2", "xz")},
    "7z": {"py7zr": "archives.seven_zip", "libarchive": "archives.libarchive"},
    "rar": {"libarchive": "archives.libarchive"},
    "html": {"selectolax": "web.html"},
    "xml": {"xml_text": "web.xml"},
    "epub": {"epub": "web.epub"},
    "markdown": {"markdown": "plain.markdown"},
    "csv": {"csv": "plain.csv"},
    "txt": {"plain_text": "plain.txt"},
    **{name: {"pillow": "pictures.reader"} for name in PICTURES},
}

# Readers that the host asks for by name, and never as a format's next.
LAYOUT_READER = "liteparse"
OCR_READER = "tesseract"
SPECIAL_READERS = {LAYOUT_READER: "pdf.layout", OCR_READER: "pictures.ocr"}
OCR_FORMATS = ("pdf", *PICTURES)

# A module with `report(document, out)`, for formats whose metadata, active content and embedded
# files lie in the container, and so are the same whichever reader gives the text.
DETAILS: dict[str, str] = dict.fromkeys(
    ("docx", "xlsx", "xlsb", "pptx", "doc", "xls", "ppt", "odt", "ods", "odp", "odg"),
    "details.office",
)

# The endings of a file's name that a reader is told, since content cannot tell these formats apart.
SUFFIXES = {
    "md": "markdown",
    "markdown": "markdown",
    "csv": "csv",
    "tsv": "csv",
    "txt": "txt",
    "htm": "html",
    "html": "html",
    "eml": "eml",
}


def module_of(format_name: str, reader: str) -> str:
    module = READERS[format_name].get(reader) or SPECIAL_READERS[reader]
    return f"sandboxx_guest.readers.{module}"


def first_share(format_name: str, wanted: int, share: int | None) -> int:
    """How many of the wanted pages a job reads. The host spreads the rest over its free cores."""
    return share if share and format_name == "pdf" and wanted > 4 * share else wanted
