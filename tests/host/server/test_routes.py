import base64
import hashlib
import io
import json
import re
import urllib.error
import urllib.request

import pymupdf
import pytest
from fastapi.openapi.models import OpenAPI

from generators.writers.pdf import Pdf
from sandboxx import __version__
from support import commands
from support.standins import standin

LIMIT = 2_000_000
FLAGS = ("-v", "--max-input", LIMIT, "--max-text", 200_000, "--attempts", 1)
PASSWORD = "pässwörd-密码"
TIKA_ROUTES = ("/tika", "/tika/text", "/rmeta/text")
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.pdf"\r\n\r\n'


def pdf(*texts):
    file = Pdf()
    for text in texts:
        file.text_page(text)
    return file.save()


REPORT = pdf("First", "Second", "Third")


def test_a_raw_body_gets_the_result_and_never_a_cached_one(server):
    for _ in range(2):
        response = server.extract(REPORT)
        result = response.json()
        assert response.status_code == 200
        assert (result["text"], result["cached"]) == ("First\n\nSecond\n\nThird", False)
        assert (result["file"], result["sha256"]) == (None, hashlib.sha256(REPORT).hexdigest())
    assert server.metric("sandboxx_documents_total", format="pdf", outcome="ok") >= 2
    assert server.metric("sandboxx_server_requests_total", route="/v1/extract", status="200") >= 2


def test_each_sandbox_is_used_once(server):
    document = standin("pages(str(os.getpid()))")
    first, second = (server.extract(document).json()["text"] for _ in range(2))
    assert first == second  # a supervisor's second reader would have another process id


def test_a_form_gives_its_file_and_parameters(server):
    name = "<b>Grüße \u202e../报告.pdf"
    response = server.http.post("/v1/extract", files={"any": (name, REPORT)}, data={"pages": "2"})
    assert (response.json()["file"], response.json()["text"]) == (name, "Second")
    assert "\u202e" not in response.text


def test_a_raw_body_may_have_a_name_and_pages(server):
    named = {"Content-Disposition": 'attachment; filename="ü.pdf"'.encode()}
    result = server.extract(REPORT, named, pages="1,3-").json()
    assert (result["file"], result["text"]) == ("ü.pdf", "First\n\nThird")


def test_the_password_comes_from_a_header_alone(server):
    locked = pymupdf.open(stream=REPORT).tobytes(
        encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw=PASSWORD, owner_pw="owner"
    )
    response = server.extract(locked)  # the server's environment holds the right one
    assert (response.status_code, response.json()["reason"]) == (422, "encrypted")
    for header in (
        {"Password": PASSWORD.encode()},
        {"Password_Base64_UTF-8": base64.b64encode(PASSWORD.encode())},
    ):
        assert server.extract(locked, header, pages="1").json()["text"] == "First"


@pytest.mark.parametrize(
    ("query", "headers", "body", "status", "words"),
    [
        ("page=1", {}, REPORT, 400, "'page' is no parameter"),
        ("memory=8g", {}, REPORT, 400, "'memory' is no parameter"),
        ("%0d%0aX:%20%e5%af%86=1", {}, REPORT, 400, "is no parameter"),
        ("pages=3-1", {}, REPORT, 400, "pages cannot be '3-1'"),
        ("pages=1&pages=2", {}, REPORT, 400, "pages is given twice"),
        ("to=pdf", {}, REPORT, 400, "to cannot be 'pdf'"),
        ("layout=maybe", {}, REPORT, 400, "expected true or false"),
        ("layout=true", {}, REPORT, 403, "--allow-layout"),
        ("", {"Password": "wörd".encode("latin-1")}, REPORT, 400, "as UTF-8"),
        ("", {"Password_Base64_UTF-8": "!"}, REPORT, 400, "in base64"),
        ("", {"Content-Encoding": "br"}, REPORT, 415, "Content-Encoding"),
        ("", FORM, PART + REPORT, 400, "last boundary"),
        ("", FORM, (PART + b"x\r\n") * 2 + b"--b--\r\n", 400, "send one file"),
        ("", FORM, b"--b--\r\n", 400, "send one file"),
        ("", FORM, REPORT, 400, "send one file"),
        ("", {"Content-Type": "multipart/form-data"}, REPORT, 400, "boundary"),
        ("", {"Origin": "https://page.invalid"}, REPORT, 403, "web page"),
        ("", {"Host": "page.invalid:9998"}, REPORT, 403, "localhost"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_why(server, query, headers, body, status, words):
    response = server.http.post(f"/v1/extract?{query}", content=body, headers=headers)
    assert response.status_code == status
    assert words in response.json()["message"]
    response = server.http.put(f"/tika?{query}", content=body, headers=headers)
    assert (response.status_code, response.content) == (status, b"")
    assert words in response.headers["X-Sandboxx-Message"]


def test_a_form_cannot_ask_for_layout_either(server):
    response = server.http.post("/v1/extract", files={"file": REPORT}, data={"layout": "1"})
    assert response.status_code == 403


def test_a_failure_is_retryable_and_keeps_the_pages_that_came(server):
    response = server.extract(standin("pages('kept', segfault)"))
    result = response.json()
    assert (response.status_code, response.headers["Retry-After"]) == (503, "10")
    assert (result["reason"], result["retryable"], result["text"]) == ("crash", True, "kept")


def test_too_large_is_said_before_the_body_comes(server):
    with server.begin(b"", length=LIMIT + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("form", [False, True])
def test_too_large_is_said_while_the_body_streams(server, form):
    body = PART * form + bytes(LIMIT + 100_000)
    headers = ["Transfer-Encoding: chunked", *[f"Content-Type: {FORM['Content-Type']}"] * form]
    with server.begin(b"%x\r\n%b\r\n" % (len(body), body), *headers) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_the_limit_counts_a_form_s_file_alone(server):
    at, over = (
        server.http.post("/v1/extract", files={"file": bytes(size)}) for size in (LIMIT, LIMIT + 1)
    )
    assert (at.status_code, at.json()["reason"]) == (422, "unsupported")
    assert (over.status_code, over.json()["reason"]) == (413, "too_large")


def test_a_client_that_sends_all_before_it_reads_sees_the_refusal(server):
    request = urllib.request.Request(f"{server.url}/v1/extract", bytes(30_000_000))
    with pytest.raises(urllib.error.HTTPError, match="413") as refused:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert json.load(refused.value)["reason"] == "too_large"


def test_tika_s_routes_tell_of_cut_and_damaged_text(server):
    document = standin("out.warn('damaged', 'a part is lost'); pages('é\"' * 150_000)")
    plain, single, array = (server.http.put(route, content=document) for route in TIKA_ROUTES)
    assert plain.text == 'é"' * 100_000 + "\n"
    assert plain.headers["X-Sandboxx-Warnings"] == "damaged, truncated"
    assert array.json() == [single.json() | {"X-TIKA:embedded_depth": "0"}]
    assert single.json()["X-TIKA:content"] == 'é"' * 100_000
    assert single.json()["X-TIKA:EXCEPTION:write_limit_reached"] == "true"
    assert single.json()["X-TIKA:EXCEPTION:warn"] == "damaged: a part is lost"


def test_tika_text_is_plain_when_that_is_asked_for(server):
    response = server.http.put(
        "/tika/text?pages=1", content=io.BytesIO(REPORT), headers={"Accept": "text/plain"}
    )
    assert response.text == "First\n"
    assert response.headers["Content-Type"] == "text/plain; charset=utf-8"


@pytest.mark.parametrize("route", TIKA_ROUTES)
def test_errors_on_tika_s_routes_have_no_body(server, route):
    response = server.http.put(route, content=standin("pages('kept', segfault)"))
    assert (response.status_code, response.content) == (503, b"")
    assert response.headers["X-Sandboxx-Reason"] == "crash"
    assert server.http.put(route, content=bytes(LIMIT + 1)).content == b""


def test_the_description_fits_the_server(server):
    described = server.http.get("/openapi.json").json()
    OpenAPI.model_validate(described)
    others = {"/v1/extract", "/version", "/healthz", "/metrics", "/openapi.json"}
    assert set(described["paths"]) > {*TIKA_ROUTES, *others}
    schemas = described["components"]["schemas"]
    assert set(schemas["Result"]["required"]) == set(server.extract(b"").json())
    assert set(schemas["Refusal"]["required"]) == set(server.extract(b"", pages="0").json())
    assert server.http.get("/version").text == f"sandboxx {__version__}"
    assert {server.http.get(page).status_code for page in ("/docs", "/redoc")} == {404}


def test_the_manual_names_real_metrics(server):
    assert server.extract(REPORT).status_code == 200
    manual = (commands.PROJECT / "docs/operations.md").read_text()
    named = set(re.findall(r"sandboxx_\w+", manual))
    assert named
    assert named <= set(re.findall(r"sandboxx_\w+", server.http.get("/metrics").text))
