import base64
import io
from email.message import EmailMessage

from PIL import Image

HEAD = b"From: ann@example.org\nMIME-Version: 1.0\n"
HEADING = "From: ann@example.org\n\n"


def picture():
    Image.new("L", (2, 2)).save(buffer := io.BytesIO(), "png")
    return buffer.getvalue()


def names(result):
    return [child.name for child in result.children]


def mail(text="Plain body"):
    message = EmailMessage()
    message["From"] = "ann@example.org"
    message.set_content(text)
    return message


def test_headers_are_text_and_metadata(read):
    result = read(
        b"From: =?iso-8859-1?Q?J=F8rn?= <j@example.org>\r\nTo: a@example.org,\r\n b@example.org\r\n"
        b"Cc: Ren\xc3\xa9e <r@example.org>\r\nDate: Sun, 1 Mar 2026 10:30:00 +0100\r\n"
        b"Subject: =?utf-8?B?R3LD?=\r\n =?utf-8?B?vMOfZQ?= to all\r\n\r\nHello\r\n"
    )
    assert result.metadata == {
        "title": "Grüße to all",
        "author": "Jørn <j@example.org>",
        "to": "a@example.org, b@example.org",
        "cc": "Renée <r@example.org>",
        "created": "2026-03-01T09:30:00Z",
    }
    assert result.text.endswith("Date: 2026-03-01 10:30:00+01:00\nSubject: Grüße to all\n\nHello")


def test_the_body_comes_once_and_only_attached_pictures_are_children(read):
    message = mail()
    message.add_alternative("<p>Rich body<img src='cid:logo'>", subtype="html")
    message.get_payload()[1].add_related(picture(), "image", "png", cid="<logo>", filename="l.png")
    message.add_attachment(picture(), "image", "png", cid="<photo>", filename="Föto.png")
    message.add_attachment(b"go()", "text", "plain", filename="open.vbs")
    result = read(bytes(message), ocr="never")
    assert result.text.startswith(HEADING + "Rich body\n")
    assert "Plain body" not in result.text
    assert names(result) == ["Föto.png", "open.vbs"]
    assert [(item.kind, item.detail) for item in result.active] == [("executable", "open.vbs")]


def test_an_empty_alternative_gives_way(read):
    message = mail()
    message.add_alternative("<html><head><style>p{}</style></head><br></html>", subtype="html")
    assert read(bytes(message)).text == HEADING + "Plain body"


def test_an_attached_mail_is_a_child_also_in_base64(read):
    outer = mail()
    outer.add_attachment(mail("Inner body"))
    encoded = HEAD + b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64 \n\n"
    for data in (bytes(outer), encoded + base64.encodebytes(bytes(mail("Inner body")))):
        result = read(data)
        (child,) = result.children
        assert (child.format, result.text[child.start :]) == ("eml", HEADING + "Inner body")


def test_flowed_lines_are_joined(read):
    data = HEAD + b"Content-Type: text/plain; format=flowed\n\nOne \nline.\n-- \nAnn\n"
    assert read(data).text == HEADING + "One line.\n--\nAnn"


def test_a_cut_off_mail_warns(read):
    result = read(HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSo far")
    assert (result.text, result.warnings[0].code) == (HEADING + "So far", "damaged")


def test_each_mail_of_a_mailbox_is_a_child(read):
    start = b"From ann@example.org Mon Jun  1 10:00:00 2009\n" + HEAD
    result = read(start + b"\n>From me\nFrom you\n\n" + start + b"Subject: Two\n\nb\n")
    first, second = result.children
    assert result.text[first.start : first.end] == HEADING + "From me\nFrom you"
    assert second.metadata["title"] == "Two"


def test_a_web_archive_gives_its_frames_and_not_its_resources(read):
    parts = [
        b"Content-Type: text/html\n\n<p>Page",
        b"Content-Type: text/css\n\np {}",
        b"Content-Type: application/octet-stream\nContent-Location: http://a.invalid/a.js\n\ngo()",
        b"Content-Type: text/html\nContent-Location: file:///C:/sheet001.htm\n\n<p>Frame",
    ]
    head = b"Subject: Saved\nMIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n"
    result = read(b"\n--b\n".join([head, *parts]) + b"\n--b--\n")
    assert (result.format, result.text) == ("mhtml", "Page\n\nsheet001.htm\nFrame")
