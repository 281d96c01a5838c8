"""Which readers read which format, in order. Standard library only.

Each reader's name maps to a module of `readers/` with `read(document, out)`. The host accepts no
format or reader name that is not here.
"""

READERS: dict[str, dict[str, str]] = {
    "pdf": {"pymupdf": "pdf", "pdf_oxide": "pdf_oxide"},
    "docx": {"docx_xml": "docx", "office_oxide": "office_oxide"},
    "doc": {"office_oxide": "doc", "anydoc": "word_anydoc"},
    "rtf": {"rtf_text": "rtf", "anydoc": "word_anydoc"},
    "xlsx": {"xlsx_xml": "xlsx", "office_oxide": "office_oxide"},
    "xlsb": {"xlsb_records": "xlsb", "office_oxide": "office_oxide"},
    "xls": {"xlrd": "xls", "office_oxide": "office_oxide"},
    "pptx": {"pptx_xml": "pptx", "office_oxide": "office_oxide"},
    "ppt": {"office_oxide": "ppt", "anydoc": "ppt_anydoc"},
    "odt": {"odf_xml": "odf", "anydoc": "odf_anydoc"},
    "ods": {"odf_xml": "odf", "calamine": "calamine"},
    "odp": {"odf_xml": "odf", "anydoc": "odf_anydoc"},
}

# The reader of `--layout`, for PDF only.
LAYOUT_READER = "liteparse"
LAYOUT_MODULE = "pdf_layout"
