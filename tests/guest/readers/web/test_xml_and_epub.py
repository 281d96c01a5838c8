from generators.writers import archive


def test_xml_gives_a_line_for_each_element(read):
    xml = (
        '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE a [<!ENTITY co "Müller">]>'
        '<a><n>&co;</n><n>7</n><p><b>Bold</b> and <i>more</i>.</p><row id="1" v="x"/>'
        "<c><![CDATA[1 & 2]]></c></a>"
    )
    result = read(xml.encode("latin-1"))
    assert (result.format, result.warnings) == ("xml", ())
    assert result.text == "Müller\n7\nBold and more.\nid: 1, v: x\n1 & 2"


def test_broken_xml_gives_what_it_has(read):
    result = read(b'<?xml version="1.0"?><a><b>R&D &amp; caf&eacute;</x><b>\x01cut of')
    assert result.text == "R&D & café\ncut of"
    assert [warning.code for warning in result.warnings] == ["damaged"]


def test_an_external_entity_is_reported_and_not_loaded(read):
    result = read(b'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e SYSTEM "x.txt">]><a>1 &e; 2</a>')
    assert result.text == "1 &e; 2"
    assert [(item.kind, item.detail) for item in result.active] == [("external_reference", "x.txt")]


def test_svg(read):
    result = read(
        b'<svg xmlns="http://www.w3.org/2000/svg"><style>a{}</style><path d="M0 0"/>'
        b"<script>go()</script><text>Label</text></svg>"
    )
    assert (result.text, [item.kind for item in result.active]) == ("Label", ["javascript"])


BOOK = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
    "b/book.opf": '<package xmlns:dc="urn:dc"><metadata><dc:title>Tides</dc:title>'
    "<dc:creator>A</dc:creator><dc:creator>B</dc:creator></metadata><manifest>"
    '<item id="2" href="a.xhtml"/><item id="1" href="z%20z.xhtml"/><item id="3" href="lost"/>'
    '</manifest><spine><itemref idref="1"/><itemref idref="3"/><itemref idref="2"/>'
    "</spine></package>",
    "b/z z.xhtml": "<h1>Ebb</h1>",
    "b/a.xhtml": "<p>Flood</p>",
}


def test_a_book_is_read_in_the_order_of_its_spine(read):
    result = read(archive.pack(BOOK))
    assert (result.format, result.page_count, result.text.split()) == ("epub", 3, ["Ebb", "Flood"])
    assert result.metadata == {"title": "Tides", "author": "A, B"}
    assert [(warning.code, warning.pages) for warning in result.warnings] == [("damaged", (2,))]


def test_a_book_under_rights_management(read):
    locks = {"META-INF/encryption.xml": '<e><CipherReference URI="b/a.xhtml"/></e>'}
    assert read(archive.pack(BOOK | locks)).reason == "encrypted"
