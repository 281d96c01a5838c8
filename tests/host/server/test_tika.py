"""Tika's clients: the two Python packages themselves, and the others' requests."""

import gzip
import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from tika_client import TikaClient

from sandboxx.server.media_types import JSON, MEDIA_TYPES, TEXT, preferred
from sandboxx_guest.shared import formats
from support.standins import standin

TOKEN = "se:same"
FLAGS = ("--max-input", 2_000_000, "--max-text", 200_000, "--attempts", 1)
ENV = {"SANDBOXX_TOKEN": TOKEN}
XHTML = "{http://www.w3.org/1999/xhtml}"

INNER = standin("pages('Inner')")
ATTACHED = standin(f"out.child('deep.pdf', {INNER!r}); pages('Attached')")
REPORT = standin(f"""
    out.metadata(title="Tides <1>", author="Port office", created="2026-03-01T09:30:00Z")
    out.child("terms.pdf", {ATTACHED!r})
    out.child(None, bytes([1, 0, 2] * 9))
    for number in out.pages(2):
        with out.page(number):
            out.add([Paragraph("R&D", "heading", 1) if number == 1 else Paragraph("Second")])
""")
WHOLE = "R&D\n\nSecond\n\nterms.pdf\nAttached\n\ndeep.pdf\nInner"
JUNK = bytes([1, 0, 2] * 9)


@pytest.fixture
def url(server):
    return server.url.replace("//", "//anyone:se%3Asame@")


def put(server, route, document=REPORT, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return server.http.put(route, content=document, headers=headers)


def pages_of(xhtml):
    divisions = ElementTree.fromstring(xhtml).iter(XHTML + "div")
    return ["".join(div.itertext()).strip() for div in divisions if div.get("class") == "page"]


def test_tika_python(url, tmp_path):
    (tmp_path / "Grüße.pdf").write_bytes(REPORT)
    script = f"""
import json
from tika import config, detector, parser
print(json.dumps([
    parser.from_file("Grüße.pdf"),
    parser.from_buffer(open("Grüße.pdf", "rb").read()),
    parser.from_file("Grüße.pdf", service="text"),
    parser.from_file("Grüße.pdf", service="meta"),
    parser.from_file("Grüße.pdf", xmlContent=True),
    parser.from_buffer({JUNK!r}),
    [detector.from_file("Grüße.pdf"), detector.from_buffer({JUNK!r})],
    json.loads(config.getMimeTypes()),
]))
"""
    env = os.environ | {"TIKA_CLIENT_ONLY": "True", "TIKA_SERVER_ENDPOINT": url}
    env |= {"TIKA_LOG_PATH": str(tmp_path), "no_proxy": "*"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
    file, buffer, text, meta, xml, unreadable, detected, types = json.loads(printed)
    assert file["content"] == buffer["content"] == "R&D\n\nSecondAttachedInner"  # it joins them so
    assert text["content"] == WHOLE + "\n"
    assert (meta["metadata"]["dc:title"], meta["metadata"]["xmpTPg:NPages"]) == ("Tides <1>", "2")
    assert (meta["content"], "X-TIKA:EXCEPTION:warn" in meta["metadata"]) == (None, False)
    assert "<h1>R&amp;D</h1>" in xml["content"]
    assert (unreadable["status"], unreadable["content"]) == (422, None)
    assert detected == ["application/pdf", "application/octet-stream"]
    assert set(types) == set(MEDIA_TYPES.values())


@pytest.mark.parametrize("compress", [False, True])
def test_tika_client_as_paperless_uses_it(url, tmp_path, monkeypatch, compress):
    monkeypatch.setenv("no_proxy", "*")
    (path := tmp_path / "report.pdf").write_bytes(REPORT)
    buffer = (REPORT + b"#" * 2000).decode()
    with TikaClient(url, compress=compress) as client:
        text = client.tika.as_text.from_file(path, "application/pdf")
        html = client.tika.as_html.from_file(path)
        meta = client.metadata.from_file(path)
        texts, htmls = client.rmeta.as_text.from_file(path), client.rmeta.as_html.from_file(path)
        assert client.tika.as_text.from_buffer(buffer).content == text.content == WHOLE
        assert client.tika.as_html.from_buffer(buffer).content == html.content
    assert pages_of(html.content) == ["R&D", "Second", "Attached", "Inner"]
    for found in (text, html, meta, texts[0], htmls[0]):
        assert (found.type, found.title, found.page_count) == ("application/pdf", "Tides <1>", 2)
        assert found.created == datetime(2026, 3, 1, 9, 30, tzinfo=UTC) and found.parsers
    assert [found.content for found in texts] == ["R&D\n\nSecond", "Attached", "Inner", ""]


def test_haystack(server):
    document, *children = put(server, "/tika/rmeta/xml", Accept=JSON).json()
    assert pages_of(document["X-TIKA:content"]) == ["R&D", "Second"]
    assert [pages_of(child["X-TIKA:content"]) for child in children] == [
        ["Attached"],
        ["Inner"],
        [],
    ]


def test_dovecot(server):
    assert put(server, "/tika/", Accept=TEXT).text == WHOLE + "\n"
    assert put(server, "/tika/", JUNK, Accept=TEXT).status_code == 422


def test_open_webui(server):
    assert put(server, "/tika/text").json()["X-TIKA:content"] == WHOLE
    for route in ("/tika/json/md", "/tika/json"):
        found = put(server, route).json()
        assert found["tk:content"].startswith("# R&D\n\nSecond")
        assert not [key for key in found if key.startswith("X-TIKA")]


def test_children_have_their_place_and_every_value_is_text(server):
    found = put(server, "/rmeta/text").json()
    assert [
        (each.get("X-TIKA:embedded_resource_path"), each["X-TIKA:embedded_depth"]) for each in found
    ] == [(None, "0"), ("/terms.pdf", "1"), ("/terms.pdf/deep.pdf", "2"), ("/embedded-3", "1")]
    assert (found[0]["Content-Length"], found[2]["resourceName"]) == (str(len(REPORT)), "deep.pdf")
    assert found[3]["X-TIKA:EXCEPTION:embedded_exception"].startswith("unsupported")
    values = [value for each in found for value in each.values()]
    assert {type(v) for value in values for v in (value if type(value) is list else [value])} == {
        str
    }


def test_xhtml_when_it_is_asked_for(server):
    for kind in ("text/html", "text/xml"):
        response = put(server, "/tika", Accept=kind)
        assert response.headers["Content-Type"].startswith(kind)
        assert pages_of(response.text)[0] == "R&D"


def test_health_checks_need_no_token_and_documents_do(server):
    none = {"Authorization": ""}
    assert [server.http.get(route, headers=none).status_code for route in ("/", "/tika")] == [
        200
    ] * 2
    assert put(server, "/tika", Authorization="").status_code == 401
    for password, origin, status in (
        (TOKEN, server.url, 200),
        (TOKEN, "http://a.invalid", 403),
        ("x", server.url, 401),
    ):
        sent = {"content": INNER, "auth": ("", password), "headers": {"Origin": origin}}
        assert server.http.put("/tika", **sent).status_code == status


def test_headers_lower_a_limit_and_never_raise_one(server):
    assert put(server, "/tika", writeLimit="3").text == "R&D\n"
    long = standin("pages('a' * 300_000)")
    for asked in ("-1", "999999999"):
        assert len(put(server, "/tika", long, writeLimit=asked).text) == 200_001
    assert len(put(server, "/rmeta/text", maxEmbeddedResources="1").json()) == 2
    assert len(put(server, "/rmeta/text", X_Tika_Skip_Embedded="true").json()) == 1
    assert put(server, "/tika", writeLimit="many").status_code == 400
    assert put(server, "/tika", X_Tika_OCRLanguage="../x").status_code == 400
    told = standin("pages(f\"{out.job['ocr']} {out.job['languages']}\")")
    assert put(server, "/tika", told, X_Tika_OCRLanguage="deu").text == "True deu\n"
    for header in ({"X_Tika_OCRskipOcr": "true"}, {"X_Tika_PDFOcrStrategy": "no_ocr"}):
        assert put(server, "/tika", told, **header).text == "False None\n"


def test_a_gzip_body_is_bounded_as_it_inflates(server):
    members = gzip.compress(INNER[:9]) + gzip.compress(INNER[9:])
    assert put(server, "/tika", members, Content_Encoding="gzip").text == "Inner\n"
    for body, status in (
        (gzip.compress(bytes(20_000_000)), 413),
        (members[:-5], 400),
        (INNER, 400),
    ):
        assert put(server, "/tika", body, Content_Encoding="gzip").status_code == status


@pytest.mark.parametrize(
    ("accept", "plain"),
    [
        ("", False),
        ("*/*", False),
        ("application/json, text/plain, */*", False),
        ("text/plain; charset=UTF-8", True),
        ("application/json;q=0.5, text/*", True),
        ("text/plain;q=high", False),
    ],
)
def test_accept(accept, plain):
    assert (preferred(accept, JSON, TEXT) == TEXT) == plain


def test_every_format_has_a_media_type():
    assert MEDIA_TYPES.keys() == formats.READERS.keys()
