import subprocess
import sys

import pytest
from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.shared.errors import Refusal, is_damage

WAYS = {"parse": markup.parse, "stream": lambda data: list(markup.stream(data, ["{*}p"]))}
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


def nested(depth):
    return b"<a>" * depth + b"</a>" * depth


@each_way
@pytest.mark.parametrize("depth", [257, 3000])
def test_nesting_past_the_limit_is_unsafe(way, depth):
    way(nested(256))
    with pytest.raises(Refusal, match="nested more than 256") as refusal:
        way(nested(depth))
    assert refusal.value.reason == "unsafe"


@each_way
@pytest.mark.parametrize(
    "data",
    [
        b"<a><bad_alloc></a>",
        b"<a><Excessive depth></a>",
        b'<a xmlns:b="Excessive depth" xmlns:c="Excessive depth" b:x="" c:x=""/>',
        b'<a xmlns:b="Memory allocation failed" xmlns:c="Memory allocation failed" b:x="" c:x=""/>',
    ],
)
def test_a_document_cannot_word_its_own_verdict(way, data):
    with pytest.raises(etree.XMLSyntaxError) as error:
        way(data)
    assert is_damage(error.value)


def test_a_long_text_is_not_taken_for_deep_nesting():
    data = b"<a><p>" + b"x" * 11_000_000 + b"</p></a>"
    assert len(markup.parse(data)[0].text) == 11_000_000
    with pytest.raises(etree.XMLSyntaxError):
        WAYS["stream"](data)


@pytest.mark.parametrize("end", [b"<p></a>", b"<p>cut off"])
def test_a_stream_may_come_in_pieces_and_keeps_what_came_before_a_fault(end):
    pieces = (bytes([byte]) for byte in b"<!-- c --><a><p>1</p><p>2</p>" + end)
    texts = []
    with pytest.raises(etree.XMLSyntaxError):
        for element in markup.stream(pieces, ["p"]):
            texts.append(element.text)
    assert texts == ["1", "2"]
    with pytest.raises(Refusal, match="document type"):
        list(markup.stream([b"<!-- c -->", b"<!DOCTYPE a><a/>"], ["p"]))


@pytest.mark.parametrize("call", ["markup.parse(data)", "list(markup.stream(data, ['b']))"])
def test_a_failed_allocation_is_a_memory_error(call):
    program = f"""
import os, resource
from sandboxx_guest.containers import markup
data = b"<a>" + b"<p>x</p>" * 2_000_000 + b"</a>"
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (30 << 20),) * 2)
try:
    {call}
except MemoryError:
    os._exit(42)
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 42
