"""Tiny documents of our own, for the template to read before its forks meet real ones.

What a first reading compiles, imports and specialises is then done once, and not in every fork.
"""

import io

_WORDS = "A first reading, of 12 words."
_OFFICE = "http://schemas.openxmlformats.org"
_MAIL = f"""From: a@example.invalid
To: b@example.invalid
Subject: {_WORDS}
Date: Sun, 01 Mar 2026 09:30:00 +0000

{_WORDS}
"""
_PDF = f"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Count 1 /Kids [3 0 R]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 0>> stream
BT /F 12 Tf 14 TL 72 700 Td {f"({_WORDS}) '" * 9} ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF
"""
_TEXTS = {"eml": _MAIL, "pdf": _PDF, "txt": _WORDS, "html": f"<html><p>{_WORDS}"}


def _docx() -> bytes:
    import zipfile

    paragraphs = f"<p><r><t>{_WORDS}</t></r></p>" * 9
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship'
        f' Id="a" Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument"'
        ' Target="word/document.xml"/></Relationships>',
        "word/document.xml": f'<document xmlns="{_OFFICE}/wordprocessingml/2006/main">'
        f"<body>{paragraphs}</body></document>",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, xml in parts.items():
            package.writestr(name, xml)
    return packed.getvalue()


def of_format(name: str) -> bytes:
    """Empty where there is none."""
    return _docx() if name == "docx" else _TEXTS.get(name, "").encode()
