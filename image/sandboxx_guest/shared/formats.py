"""Which readers read which format, in order. Standard library only.

Each reader's name maps to a module of `readers/` with `read(document, out)`. The host accepts no
format or reader name that is not here.
"""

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
}

# The reader of `--layout`, for PDF only.
LAYOUT_READER = "liteparse"
LAYOUT_MODULE = "pdf.layout"
