import struct

import compressed_rtf
import pytest

from support.ole_builder import compound

SUBJECT, BODY, RTF, HTML, DATA, NAME = 0x0037, 0x1000, 0x1009, 0x1013, 0x3701, 0x3707


def streams(values, numbers=(), header=32):
    found = {
        f"__substg1.0_{tag:04X}{'001F' if isinstance(value, str) else '0102'}": (
            value.encode("utf-16-le") if isinstance(value, str) else value
        )
        for tag, value in values.items()
    }
    short = b"".join(struct.pack("<HH4xQ", kind, tag, value) for kind, tag, value in numbers)
    return found | {"__properties_version1.0": bytes(header) + short}


def test_a_message_with_recipients_and_attachments(read):
    inner = streams({SUBJECT: "Inner", BODY: "Old news"}, header=24)
    top = streams(
        {SUBJECT: "Offer", BODY: "Hello", 0x0C1A: "Ann"}, [(0x40, 0x39, 134168310000000000)]
    )
    top["__recip_version1.0_#00000000"] = streams(
        {0x3001: "Bo", 0x39FE: "bo@example.org"}, [(3, 0x0C15, 2)], 8
    )
    top["__attach_version1.0_#00000000"] = streams(
        {NAME: "a.rtf", DATA: rb"{\rtf1 Terms}"}, header=8
    )
    top["__attach_version1.0_#00000001"] = {"__substg1.0_3701000D": inner}
    result = read(compound(top))
    assert result.metadata == {
        "title": "Offer",
        "author": "Ann",
        "cc": "Bo <bo@example.org>",
        "created": "2026-03-01T09:30:00Z",
    }
    assert [(c.name, c.format, result.text[c.start : c.end]) for c in result.children] == [
        ("a.rtf", "rtf", "Terms"),
        (None, "msg", "Subject: Inner\n\nOld news"),
    ]


@pytest.mark.parametrize(
    "number", [(3, 0x3FFD, 1251), (3, 0x3FF1, 0x0419)], ids=["code page", "locale"]
)
def test_strings_in_a_code_page(read, number):
    message = streams({}, [number]) | {"__substg1.0_1000001E": "Да\0".encode("cp1251")}
    assert read(compound(message)).text == "Да"


@pytest.mark.parametrize(
    "body",
    [
        {HTML: "<meta charset=utf-8><p>Café 日本".encode()},
        {RTF: compressed_rtf.compress(rb"{\rtf1\ansi Caf\'e9 \u26085?\u26412?}")},
        {
            RTF: compressed_rtf.compress(
                rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f1\fcharset128 Gothic;}}"
                rb"{\*\htmltag64 <p>}\htmlrtf {\b Not this\htmlrtf0 Caf\'e9 \htmlrtf }\htmlrtf0 "
                rb"{\*\mhtmltag1 nor this}{\f1 \'93\'fa}\u26412\'3f{\*\htmltag72 </p>}}"
            )
        },
    ],
    ids=["html", "rtf", "html in rtf"],
)
def test_the_richest_body_comes_once(read, body):
    assert read(compound(streams({BODY: "Plain"} | body))).text == "Café 日本"


def test_a_broken_rtf_body_gives_way_to_the_text(read):
    result = read(compound(streams({BODY: "Plain", RTF: bytes(20)})))
    assert (result.text, result.warnings[0].code) == ("Plain", "damaged")


def attribute(name, data):
    return struct.pack("<BHHI", 1, name, 6, len(data)) + data + bytes(2)


def test_winmail(read):
    name = "Long näme.rtf\0".encode("utf-16-le")
    data = b"\x78\x9f\x3e\x22\1\0" + b"".join(
        [
            attribute(0x9007, struct.pack("<Q", 1252)),
            attribute(0x8004, b"Caf\xe9\0"),
            attribute(0x800C, b"Hello\0"),
            attribute(0x9002, bytes(14)),
            attribute(0x8010, b"LONG~1.RTF\0"),
            attribute(0x800F, rb"{\rtf1 Terms}"),
            attribute(0x9005, struct.pack("<IHHII", 1, 0x1F, NAME, 1, len(name)) + name),
        ]
    )
    assert read(data).text == "Subject: Café\n\nHello\n\nLong näme.rtf\nTerms"
    cut = read(data[:-20])
    assert cut.text.endswith("LONG~1.RTF\nTerms")
    assert {warning.code for warning in cut.warnings} == {"damaged"}
