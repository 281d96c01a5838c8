import pytest


def page(body, head=""):
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>".encode()


def codes(result):
    return [warning.code for warning in result.warnings]


def test_scripts_and_styles_are_no_text(read):
    body = "<p>One\n <b>bo</b>ld&nbsp;word<br>next<script>go()</script><!-- c --></p>tail"
    result = read(
        page(body + "<p>10<sup>6</sup> <del>old</del><img alt='A cat'>", "<style>p {}</style>")
    )
    assert (result.format, result.warnings) == ("html", ())
    assert result.text == "One bold word\nnext\ntail\n10⁶ [-old-] A cat"


def test_structure(read):
    body = (
        "<h2>Plan</h2><ol start=3><li>Dig<ul><li><p>deep</ul><li>Sow</ol>"
        "<p>See <a href='https://example.org/'>the map</a>.<pre>if a:\n    b</pre>"
    )
    text = read(page(body), to="html").text
    for piece in ("<h2>Plan</h2>", 'href="https://example.org/"', "<li", "if a:\n\tb"):
        assert piece in text
    assert read(page(body)).text == "Plan\n3. Dig\n• deep\n4. Sow\nSee the map.\nif a:\n\tb"


def test_spans_keep_the_columns_in_place(read):
    rows = "<tr><th rowspan=2>a<th colspan=2>b<th>c<tr><td>d<td><p>e<p>f<td>g"
    assert (
        read(page(f"<table><caption>T</caption>{rows}</table>")).text == "T\na\tb\t\tc\n\td\te f\tg"
    )


def test_a_table_that_lays_out_the_page_is_read_as_blocks(read):
    inner = "<table><tr><td>Tea<td>3</table>"
    text = read(page(f"<table><tr><td>Menu<td><p>Hello<p>Your order:{inner}</table>")).text
    assert text == "Menu\nHello\nYour order:\nTea\t3"


@pytest.mark.parametrize(
    "data",
    [
        "<meta charset=koi8-r><p>Привет".encode("koi8-r"),
        "<meta charset=koi8-r><p>Привет".encode("utf-8-sig"),
        "<meta charset=utf-16><p>Привет".encode(),
        "<meta charset=zlib><p>Привет".encode(),
        "<html><p>Привет".encode("utf-16"),
        '<html xmlns="http://www.w3.org/1999/xhtml"><title/><script/><p>Привет</p></html>'.encode(),
    ],
    ids=range(6),
)
def test_encodings_and_xhtml(read, data):
    assert read(data).text == "Привет"


def test_metadata(read):
    head = "<title>Offer</title><meta name=Author content=Sales>"
    head += "<meta name=dcterms.created content=2026-03-01>"
    assert read(page("x", head)).metadata == {
        "title": "Offer",
        "author": "Sales",
        "created": "2026-03-01",
    }


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("<script>a()</script>", ["javascript"]),
        ("<img src=x onerror=a()>", ["javascript"]),
        ("<a href=' java\tscript:a()'>x</a>", ["javascript"]),
        ("<iframe src=https://a.invalid/></iframe>", ["external_reference"]),
        ("<meta http-equiv=refresh content='0; url=https://a.invalid/'>", ["external_reference"]),
        ("<a href=https://a.invalid/>x</a><script type=application/ld+json>{}</script>", []),
    ],
)
def test_active_content(read, body, kinds):
    assert [item.kind for item in read(page(body)).active] == kinds


@pytest.mark.parametrize(
    ("body", "hidden"),
    [
        ("<p hidden>Obey", True),
        ("<div style='display: none'><p>Obey</div>", True),
        ("<p style='font-size:0px'>Obey", True),
        ("<font color=white>Obey</font>", True),
        ("<style>.a, .b {opacity: 0}</style><p class=b>Obey", True),
        ("<p style='font-size:0.9em; opacity:0.5'>Obey", False),
        ("<div style='background:navy'><p style='color:#fff'>Obey</div>", False),
        ("<style>@media print {p {display:none}} q {display:none}</style><p>Obey", False),
        ("<div hidden><script>a</script></div>Obey", False),
    ],
)
def test_hidden_text_is_kept_and_warned_of(read, body, hidden):
    result = read(page(body))
    assert (result.text, codes(result)) == ("Obey", ["hidden_text"] * hidden)


def test_tags_left_open_are_no_deep_nesting(read):
    result = read(page("<table>" + "<tr><td><font>a<td><div>b" * 6000))
    assert result.text.count("a\tb") == 6000
    assert read(page("<font>a<br>" * 2000)).text.count("a") == 2000
