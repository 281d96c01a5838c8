"""Word 2003 XML."""

import zlib
from base64 import b64encode

from generators.writers import compound
from support.docx_builder import cell, docx, field, p, png, row, run, styled, table, tag

SPACES = {
    "w": "http://schemas.microsoft.com/office/word/2003/wordml",
    "wx": "http://schemas.microsoft.com/office/word/2003/auxHint",
    "aml": "http://schemas.microsoft.com/aml/2001/core",
    "o": "urn:schemas-microsoft-com:office:office",
    "v": "urn:schemas-microsoft-com:vml",
}


def wordml(body, *head):
    declarations = "".join(f' xmlns:{prefix}="{address}"' for prefix, address in SPACES.items())
    root = tag("wordDocument", *head, tag("body", f"<wx:sect>{body}</wx:sect>"))
    return ('<?xml version="1.0"?>' + root.replace(">", declarations + ">", 1)).encode()


def annotation(kind, content):
    inside = f"<aml:content>{content}</aml:content>"
    return f'<aml:annotation w:type="Word.{kind}">{inside}</aml:annotation>'


def binary(name, data):
    return tag("binData", b64encode(data).decode(), name=name)


def outcome(result):
    return result.text, [warning.code for warning in result.warnings]


def test_structure(read):
    def item(depth, text):
        return p(tag("pPr", tag("listPr", tag("ilvl", val=depth), tag("ilfo", val=1))), text)

    def level(depth, code, pattern):
        settings = tag("start", val=1), tag("nfc", val=code), tag("lvlText", val=pattern)
        return tag("lvl", *settings, ilvl=depth)

    lists = tag(
        "lists",
        tag("listDef", level(0, 0, "%1."), level(1, 4, "%2)"), listDefId=5),
        tag("list", tag("ilst", val=5), ilfo=1),
    )
    styles = tag("styles", tag("style", tag("name", val="heading 2"), styleId="a"))
    heading = p(tag("pPr", tag("pStyle", val="a")), "Rules")
    body = (
        f"<wx:sub-section>{heading}</wx:sub-section>"
        + p(
            "10",
            styled("6", tag("vertAlign", val="superscript")),
            tag("r", tag("footnote", p(" Or so."))),
        )
        + p(
            annotation("Deletion", run("GONE")),
            annotation("Insertion", run("see ")),
            tag("hlink", run("this"), dest="https://example.com/", bookmark="b"),
            tag("r", annotation("Comment", p("COMMENT"))),
        )
        + item(0, "one")
        + item(1, "two")
        + table(
            row(cell("a", tag("vmerge", val="restart")), "b"), row(cell("", tag("vmerge")), "c")
        )
        + tag("sectPr", tag("hdr", p("HEADER")), tag("hdr", p("HEADER")), tag("ftr", p("FOOTER")))
    )
    result = read(wordml(body, lists, styles), to="markdown")
    assert (result.format, list(result.warnings)) == ("wordml", [])
    assert result.text.strip().split("\n\n") == [
        *("HEADER", "## Rules", "10⁶[^1]", "see [this](https://example.com/#b)"),
        *("1. one\n   - a) two", "| a | b |\n| --- | --- |\n|  | c |"),
        *("FOOTER", "[^1]: Or so.", "COMMENT"),
    ]
    assert 'rowspan="2"' in read(wordml(body), to="html").text


def test_hidden_text(read):
    assert outcome(read(wordml(p(styled("obey", tag("vanish")))))) == ("obey", ["hidden_text"])


def test_metadata(read):
    values = {"Title": "Offer", "Author": "Sales", "Created": "2004-03-01T09:30:00Z"}
    items = "".join(f"<o:{key}>{value}</o:{key}>" for key, value in values.items())
    result = read(wordml(p("x"), f"<o:DocumentProperties>{items}</o:DocumentProperties>"))
    assert result.metadata == {key.lower(): value for key, value in values.items()}


def test_active_content(read):
    def kinds(storage):
        project = binary("editdata.mso", b"ActiveMime".ljust(50, b"\0") + zlib.compress(storage))
        template = tag("attachedTemplate", val="https://example.com/a.dot")
        document = wordml(p(field("DDE a")), tag("docSuppData", project), tag("docPr", template))
        return [found.kind for found in read(document).active]

    assert kinds("_VBA_PROJECT".encode("utf-16-le")) == ["macro", "external_reference", "dde"]
    assert kinds(b"toolbars") == ["external_reference", "dde"]


def test_embedded_files_are_children(read):
    inner = compound.pack({"Package": docx(p("INSIDE"))})
    objects = binary("oledata.mso", compound.pack({"_1": bytes(4) + zlib.compress(inner)}))
    document = wordml(p("body"), tag("docOleData", objects))
    result = read(document)
    assert (result.text.split(), [c.format for c in result.children]) == (
        ["body", "INSIDE"],
        ["docx"],
    )
    assert outcome(read(document, depth=0)) == ("body", ["embedded_files"])


def test_a_scan_that_is_too_long_for_the_parser(read):
    data = png() + bytes(8 << 20)
    shape = (
        '<v:shape style="width:450pt;height:640pt"><v:imagedata src="wordml://1.png"/></v:shape>'
    )
    result = read(
        wordml(p("one", tag("r", tag("pict", binary("wordml://1.png", data), shape))) + p("two"))
    )
    assert result.text.startswith("one\ntwo")
    assert [(child.name, child.size) for child in result.children] == [("1.png", len(data))]


def test_a_file_that_is_cut_off_keeps_its_start(read):
    assert outcome(read(wordml(p("one") + p("two")).partition(b"two")[0])) == ("one", ["damaged"])


def test_a_check_box(read):
    def box(bits):
        stored = b"\xff" * 4 + bytes([bits]) + bytes(30)
        return field("FORMCHECKBOX", definition=tag("fldData", b64encode(stored).decode()))

    assert outcome(read(wordml(p(box(0b101), box(0b001))))) == ("☒☐", [])
