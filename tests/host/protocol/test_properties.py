"""The frame decoder, the record checks and the text clean-up, under generated input."""

import itertools
import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandboxx.files.spool import Spool
from sandboxx.model.errors import Violation
from sandboxx.model.result import json_pieces
from sandboxx.protocol.frames import FrameDecoder
from sandboxx.protocol.transcript import Transcript
from sandboxx_guest.output.blocks import Paragraph
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.text import MAX_TABS, Cleaner, one_line
from support.records import JOB, received, split, written

AWKWARD = [*"ab é😀\t\n\r\x00\x1b\x7f\x9b\xad\u200d\u202e\u2066\u2028", "  ", "\n\n", "\t" * 200]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=30).map("".join)
cuts = st.lists(st.integers(0, 600), max_size=12)
values = st.none() | st.booleans() | st.integers(-1, 4) | st.floats() | texts | st.just([[]])


def pieces(whole, cuts):
    edges = [0, *sorted(cut % (len(whole) + 1) for cut in cuts), len(whole)]
    return [whole[start:end] for start, end in itertools.pairwise(edges)]


def frame(kind, payload):
    payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return wire.HEADER.pack(kind, len(payload)) + payload


def clean(text):
    return Cleaner().feed(text)


def assert_clean(text):
    assert not [c for c in text if unicodedata.category(c) == "Cc" and c not in "\n\t"]
    assert not re.search("[\xad\u202a-\u202e\u2066-\u2069]|  |\n\n\n", text)
    assert "\t" * (MAX_TABS + 1) not in text


def honest_records(pages, max_text):
    return written(*([Paragraph(page)] for page in pages), max_text=max_text)


@given(st.lists(st.tuples(st.sampled_from([b"a", b"b"]), st.binary(max_size=50))), cuts)
def test_frames_survive_any_split(frames, cuts):
    decoder = FrameDecoder(wire.HEADER, {b"a": 50, b"b": 50})
    stream = b"".join(frame(*pair) for pair in frames)
    assert [found for piece in pieces(stream, cuts) for found in decoder.feed(piece)] == frames
    assert not decoder.inside_frame


@given(st.integers(51, 2**32 - 1))
def test_a_long_frame_is_refused_by_its_header_alone(length):
    with pytest.raises(Violation):
        list(FrameDecoder(wire.HEADER, {b"a": 50}).feed(wire.HEADER.pack(b"a", length)))


@given(texts, cuts)
def test_cleaning_is_complete_stable_and_the_same_for_any_split(text, cuts):
    cleaner = Cleaner()
    assert "".join(map(cleaner.feed, pieces(text, cuts))) == clean(text) == clean(clean(text))
    assert_clean(clean(text))
    assert re.findall("[abé😀\u200d]", clean(text)) == re.findall("[abé😀\u200d]", text)


@given(texts, st.binary(max_size=5))
def test_a_name_becomes_one_printable_line(text, raw):
    line = one_line(text + raw.decode(errors="surrogateescape"))
    assert_clean(line)
    assert len(line.encode().splitlines()) <= 1 and "\t" not in line


@given(st.lists(texts, max_size=5), st.integers(1, 60), cuts)
def test_an_honest_reader_gives_the_start_of_its_clean_text(pages, max_text, cuts):
    result = received(*pieces(honest_records(pages, max_text), cuts), max_text=max_text)
    whole = "\n\n".join(filter(None, map(clean, pages)))
    assert whole.startswith(result.text)
    assert result.truncated == (len(whole) > max_text)
    assert len(whole[:max_text].rstrip()) <= len(result.text) <= max_text
    for page in result.pages:
        assert clean(pages[page.number - 1]).startswith(result.text[page.start : page.end])
    assert json.loads("".join(json_pieces(result))) == result.to_dict()


@given(st.lists(texts, min_size=1, max_size=3), st.data())
def test_tampered_records_are_refused_or_stay_within_bounds(pages, data):
    records = list(split(honest_records(pages, 1000)))
    at = data.draw(st.integers(0, len(records) - 1))
    kind, payload = records[at][:1], records[at][wire.HEADER.size :]
    if kind in (wire.TEXT, wire.MARKS):
        changed = st.binary() | texts.map(str.encode)
    else:
        fields = json.loads(payload)
        changes = st.dictionaries(st.sampled_from(sorted(fields)), values)
        changed = changes.map(fields.__or__) | values | st.binary()
    replacement = changed.map(lambda new: frame(kind, new)) | st.sampled_from(records)
    records[at : at + 1] = data.draw(st.lists(replacement, max_size=2))
    spool = Spool()
    transcript = Transcript(replace(JOB, max_text=40), spool.keep, spool.keep)
    with suppress(Violation):
        transcript.feed(b"".join(records))
    numbers = [page.number for page in transcript.pages]
    assert numbers == list(range(1, len(numbers) + 1))
    assert sum(page.length for page in transcript.pages) <= 41
    assert (transcript.format, transcript.reader) in {
        (None, None),
        ("pdf", None),
        ("pdf", "pymupdf"),
    }
    for page in transcript.pages:
        assert_clean("".join(spool.texts(page.text)) + "." + (page.label or ""))
    if transcript.outcome == "ok" and not any(page.cut for page in transcript.pages):
        assert len(numbers) == transcript.page_count
