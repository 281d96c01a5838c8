"""Metadata, active content and embedded files."""

import pymupdf
import pytest

from generators.writers.pdf import Pdf
from support.pdfs import annotated, encrypted, of_pages, utf16, warned

SCRIPT = "<</S/JavaScript/JS(app.alert\\(1\\))>>"
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns:d="http://purl.org/dc/elements/1.1/" xmlns:a="http://ns.adobe.com/xap/1.0/"
 a:CreateDate="2021-05-06T07:08:09.5+02:00">
<d:title><r:Alt><r:li>Tides</r:li><r:li>Gezeiten</r:li></r:Alt></d:title>
<d:creator><r:Seq><r:li>Pilots</r:li><r:li>Harbour Office</r:li></r:Seq></d:creator>
</r:Description></r:RDF></x:xmpmeta>"""


def packed(data):
    """With its objects in compressed streams, where no search of the file's bytes finds them."""
    with pymupdf.open(stream=data) as pdf:
        return pdf.tobytes(use_objstms=True, deflate=True)


def test_metadata_comes_from_the_info_and_then_from_the_xmp(read):
    pdf = of_pages("Body")
    info = pdf.add(
        f"<</Title{utf16('Häfen')}/Author()/Producer(Press)/ModDate(D:20220102233000-01'00')>>"
    )
    data = pdf.save(f"/Lang(de)/Metadata {pdf.stream(XMP)}", f"/Info {info}")
    assert read(data).metadata == {
        "title": "Häfen",
        "author": "Pilots, Harbour Office",
        "language": "de",
        "application": "Press",
        "created": "2021-05-06T05:08:09Z",
        "modified": "2022-01-03T00:30:00Z",
    }


@pytest.mark.parametrize(
    "xmp", ["<a", '<!DOCTYPE a [<!ENTITY b "c">]>' + XMP, "<?xml version='1.0' encoding='x'?><a/>"]
)
def test_broken_metadata_costs_nothing(read, xmp):
    pdf = of_pages("Body")
    info = pdf.add("<</Title(Kept)/CreationDate(D:20221399)/ModDate(soon)/Author 7>>")
    result = read(pdf.save(f"/Metadata {pdf.stream(xmp)}", f"/Info {info}"))
    assert (result.text, result.metadata, warned(result)) == ("Body", {"title": "Kept"}, [])


def link(action):
    return f"<</Subtype/Link/Rect[0 0 9 9]/A{action}>>"


@pytest.mark.parametrize("pack", [bytes, packed])
@pytest.mark.parametrize(
    ("annotation", "catalog", "kinds"),
    [
        ("", f"/OpenAction{SCRIPT}", ["javascript"]),
        ("", f"/Names<</JavaScript<</Names[(a){SCRIPT}]>>>>", ["javascript"]),
        (f"<</Subtype/Widget/AA<</K{SCRIPT}>>>>", "", ["javascript"]),
        (link("<</S/J#61vaScript/J#53(1)>>"), "", ["javascript"]),
        (link("<</S/Launch/F(setup.exe)>>"), "", ["launch"]),
        (link("<</S/SubmitForm/F<</FS/URL/F(https://example.org)>>>>"), "", ["external_reference"]),
        ("", "/OpenAction<</S/URI/URI(https://example.org)>>", ["external_reference"]),
        ("", "/AA<</WC<</S/GoToR/F(other.pdf)>>>>", ["external_reference"]),
        (link("<</S/URI/URI(https://example.org/JS/Launch/)>>"), "/OpenAction[4 0 R/Fit]", []),
    ],
)
def test_active_content(read, pack, annotation, catalog, kinds):
    result = read(pack(annotated(Pdf(), annotation).save(catalog)))
    assert [found.kind for found in result.active] == kinds


def attachment(pdf, name):
    inner = pdf.stream([of_pages(f"Inside {name}").save()])
    return pdf.add(f"<</Type/Filespec/F(x)/UF{utf16(name)}/EF<</F {inner}/UF {inner}>>>>")


def with_attachments():
    pdf = Pdf()
    pinned, media, associated, listed = (attachment(pdf, name) for name in "bcda")
    annotated(
        pdf,
        f"<</Subtype/FileAttachment/FS {pinned}>>",
        f"<</Subtype/RichMedia/RichMediaContent<</Assets<</Names[(c){media}]>>>>>>",
    )
    return pdf.save(f"/Names<</EmbeddedFiles<</Names[(a){listed}]>>>>/AF[{associated} {listed}]")


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (bytes, {}),
        (packed, {}),
        (bytes, {"layout": True}),
        (lambda data: encrypted(data, user_pw="key"), {"password": "key"}),
    ],
    ids=["plain", "packed", "layout", "encrypted"],
)
def test_every_embedded_file_is_a_child_once(read, change, options):
    result = read(change(with_attachments()), **options)
    found = [(child.name, result.text[child.start : child.end]) for child in result.children]
    assert (found, warned(result)) == ([(name, f"Inside {name}") for name in "abcd"], [])


@pytest.mark.parametrize("options", [{"depth": 0}, {"reader": "pdf_oxide"}])
def test_embedded_files_that_are_not_read_are_warned_of(read, options):
    result = read(with_attachments(), **options)
    assert (result.text, warned(result)) == ("Body", [("embedded_files", ())])


def test_a_damaged_attachment_costs_only_itself(read):
    pdf = of_pages("Body")
    noise = pdf.encoded(b"\x78\xda" + b"\xff" * 200, "/Filter/FlateDecode")
    result = read(pdf.save(f"/AF[<</F(bad)/EF<</F {noise}>>>> {attachment(pdf, 'good')}]"))
    assert [(child.name, child.reason) for child in result.children] == [
        ("bad", "corrupt"),
        ("good", None),
    ]
    assert warned(result) == [("embedded_files", ())]
