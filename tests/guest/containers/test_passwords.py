import hashlib
import unicodedata

import pytest

import sandboxx
from generators.writers import compound
from support.commands import EXAMPLES, FILES
from support.locks import locked_open_document, locked_package, locked_ppt
from support.odf_builder import content, p, zipped
from support.pdfs import encrypted, of_pages, texts
from support.workbooks import replaced

LOCKED = FILES / "locked"
PASSWORD = " Grüße 密 "
SECRET = of_pages("Secret").save()


def assert_refused_without(read, data, password, **request):
    missing, wrong = read(data, **request), read(data, password=password.strip(), **request)
    assert (missing.reason, missing.message) == ("encrypted", "it needs a password")
    assert (wrong.reason, wrong.message) == ("encrypted", "the password is wrong")
    assert (missing.text, wrong.text, len(wrong.attempts)) == ("", "", 1)


@pytest.mark.parametrize(
    ("method", "password", "reader"),
    [
        ("RC4_40", " Grüße ", "pymupdf"),
        ("RC4_128", " Grüße ", "pymupdf"),
        ("AES_128", " Grüße ", "pymupdf"),
        ("AES_256", PASSWORD, "pymupdf"),
        ("RC4_128", " two words ", "pdf_oxide"),
        ("AES_256", PASSWORD, "pdf_oxide"),
    ],
)
def test_pdf(read, method, password, reader):
    data = encrypted(SECRET, method, user_pw=password, owner_pw="owner")
    assert_refused_without(read, data, password, reader=reader)
    assert texts(read(data, password=password, reader=reader)) == ["Secret"]
    assert texts(read(data, password="owner", reader=reader)) == ["Secret"]


def test_a_pdf_password_in_its_writers_own_encoding(read):
    assert_refused_without(read, LOCKED / "letter.pdf", " Grüße € ")
    assert "Dear participant" in read(LOCKED / "letter.pdf", password=" Grüße € ").text


def test_a_pdf_password_typed_with_separate_accents(read):
    data = encrypted(SECRET, user_pw="Grüße", owner_pw="owner")
    assert texts(read(data, password=unicodedata.normalize("NFD", "Grüße"))) == ["Secret"]


@pytest.mark.parametrize("reader", ["pymupdf", "pdf_oxide"])
@pytest.mark.parametrize("password", [None, "for another file"])
def test_a_pdf_with_only_an_owners_password_just_opens(read, reader, password):
    data = encrypted(SECRET, owner_pw="owner", permissions=0)
    assert texts(read(data, password=password, reader=reader)) == ["Secret"]


def test_a_pdf_encrypted_for_a_certificate(read):
    pdf = of_pages("Secret")
    result = read(pdf.save(trailer=f"/Encrypt {pdf.add('<</Filter/Adobe.PubSec/V 4>>')}"))
    assert result.reason == "encrypted"
    assert result.message == "its encryption is of an unsupported kind"


@pytest.mark.parametrize(
    ("path", "lock"),
    [
        (EXAMPLES / "letter.docx", locked_package),
        (EXAMPLES / "budget.xlsx", locked_package),
        (EXAMPLES / "slides.pptx", locked_package),
        (FILES / "harvest.ppt", locked_ppt),
    ],
    ids=["docx", "xlsx", "pptx", "ppt"],
)
def test_office_gives_the_plain_files_text(read, path, lock):
    data = lock(path.read_bytes(), PASSWORD)
    assert_refused_without(read, data, PASSWORD)
    result = read(data, password=PASSWORD)
    assert (result.format, texts(result)) == (path.suffix[1:], texts(read(path)))
    assert not result.warnings


@pytest.mark.parametrize(
    ("name", "phrase"), [("letter.doc", "Dear participant"), ("budget.xls", "512.00\t25.6%")]
)
def test_binary_office_as_libreoffice_encrypts_it(read, name, phrase):
    assert_refused_without(read, LOCKED / name, PASSWORD)
    result = read(LOCKED / name, password=PASSWORD)
    assert phrase in result.text
    assert not result.warnings


@pytest.mark.parametrize("password", [None, "for another file"])
def test_offices_default_passwords_open_without_asking(read, password):
    xlsx = locked_package((EXAMPLES / "budget.xlsx").read_bytes(), "VelvetSweatshop")
    ppt = locked_ppt((FILES / "harvest.ppt").read_bytes(), "/01Hannes Ruescher/01")
    assert "Course fees" in read(xlsx, password=password).text
    assert "Course fees" in read(LOCKED / "default.xls", password=password).text
    assert texts(read(ppt, password=password)) == texts(read(FILES / "harvest.ppt"))


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        ("\tDRMContent", "it is under rights management, which no password opens"),
        ("EncryptedPackage", "its encryption is damaged or of an unsupported kind"),
    ],
)
def test_encryption_that_no_password_opens(read, stream, message):
    result = read(compound.pack({stream: b"?"}), password=PASSWORD)
    assert (result.reason, result.message) == ("encrypted", message)


@pytest.mark.parametrize(
    ("name", "words"),
    [("blowfish.odt", "under the mat"), ("notes.odt", "Linen"), ("argon2.odt", "under the mat")],
)
def test_open_document(read, name, words):
    result = read(LOCKED / name, password=PASSWORD)
    assert words in result.text and "LibreOffice" in result.metadata["application"]
    assert_refused_without(read, LOCKED / name, PASSWORD)


@pytest.mark.parametrize(
    ("password", "start_key"),
    [
        ("Grüße", hashlib.sha1("Grüße".encode("cp1252")).digest()),
        # What rtl_digest_SHA1 of LibreOffice 7.4 gives, which keeps the old fault.
        ("x" * 53, bytes.fromhex("86a52b220ded3811cc1b85513031eef599bba297")),
    ],
)
def test_open_document_with_the_keys_of_old_versions(read, password, start_key):
    body = p('<draw:frame><draw:object xlink:href="./Object 1"/></draw:frame>')
    plain = zipped("text", body, parts={"Object 1/content.xml": content("text", p("inner"))})
    assert read(locked_open_document(plain, start_key), password=password).text == "inner"


@pytest.mark.parametrize(
    "change",
    [
        ('memory="65536"', 'memory="4000000"'),
        ('iterations="3"', 'iterations="3000"'),
        None,
    ],
)
def test_a_key_that_costs_too_much_is_not_made(read, change):
    data = locked_open_document(zipped("text", ""), b"", rounds=4_000_000_000)
    if change:
        data = replaced((LOCKED / "argon2.odt").read_bytes(), change)
    result = read(data, password=PASSWORD)
    assert result.reason == "encrypted" and "far more work" in result.message


def test_encrypted_parts_count_against_the_budget(read):
    data = locked_open_document(zipped("text", p(" " * 3_000_000)), hashlib.sha1(b"a").digest())
    assert read(data, password="a").status == "ok"
    with sandboxx.Sandbox(max_unpacked="2MiB") as sandbox:
        assert sandbox.extract(data, password="a").reason == "unsafe"
