"""What a reader may not send, record by record."""

from dataclasses import replace

import pytest

from sandboxx.model.errors import Violation
from sandboxx.protocol.transcript import Transcript
from sandboxx_guest.output.blocks import Link, Paragraph
from sandboxx_guest.shared import marks, wire
from support.records import JOB, OPENING, forged, received, record, written

CHILD, CHILD_END = record(wire.CHILD, name="a"), record(wire.CHILD_END, size=0)


def transcript(**limits):
    return Transcript(replace(JOB, **limits), *[lambda data: (0, len(data))] * 2)


@pytest.mark.parametrize(
    "flood",
    [
        record(wire.CONFINED),
        record(wire.TEXT),
        record(wire.TEXT, b"a"),
        record(wire.TEXT, b" "),
        record(wire.MARKS),
        record(wire.WARNING, code="damaged", message="again"),
        record(wire.METADATA, key="title", value="again"),
        record(wire.ACTIVE, kind="macro", detail="again"),
        record(wire.LINKS, b"x"),
    ],
)
def test_small_records_are_bounded_in_number(flood):
    with pytest.raises(Violation, match="than the limit allows"):
        transcript().feed(OPENING + flood * 5000)


def test_small_reads_are_bounded_in_number():
    said, stream = transcript(), OPENING + record(wire.TEXT, b"a" * 5000)
    with pytest.raises(Violation, match="more records"):
        for at in range(len(stream)):
            said.feed(stream[at : at + 1])


def test_an_honest_reader_stays_within_those_bounds():
    page = [Paragraph([Link("a", "https://example.com/")], "heading", 1)]
    result = received(written(*[page] * 3000))
    assert len(result.pages) == 3000


@pytest.mark.parametrize(
    ("stream", "limits", "complaint"),
    [
        ((CHILD + CHILD_END) * 4, {"max_children": 3}, "more children"),
        (CHILD, {"descend": False}, "more children"),
        (CHILD, {"details": False}, "more children"),
        (CHILD + record(wire.BYTES, b"abc") * 2, {"max_child": 5}, "input limit"),
        ((CHILD + record(wire.BYTES, b"abc") + CHILD_END) * 2, {"max_unpacked": 5}, "bytes than"),
        (CHILD + CHILD, {}, "out of turn"),
        (record(wire.BYTES, b"a"), {}, "outside a child"),
        (record(wire.METADATA, key="password", value="a"), {}, "wrong key"),
        (record(wire.ACTIVE, kind="<b>", detail="a"), {}, "wrong kind"),
        (record(wire.MARKS) + record(wire.TEXT, b"a"), {}, "outside a page"),
        (record(wire.MARKS, b"abc"), {}, "part of one"),
    ],
)
def test_records_past_the_job_are_refused(stream, limits, complaint):
    with pytest.raises(Violation, match=complaint):
        transcript(**limits).feed(OPENING + stream)


def test_only_the_reader_that_the_host_named_may_answer():
    for fields in ({"format": "pdf", "reader": "pdf_oxide"}, {"format": "doc", "reader": "anydoc"}):
        with pytest.raises(Violation, match="wrong reader"):
            transcript().feed(record(wire.READER, **fields))


@pytest.mark.parametrize(
    "wrong",
    [
        [(99, 0, 0, 1)],
        [(marks.HEADING, 7, 0, 1)],
        [(marks.HEADING, 1, 0, 5)],
        [(marks.HEADING, 1, 2, 2)],
        [(marks.HEADING, 1, 2, 3), (marks.HEADING, 1, 0, 1)],
        [(marks.HEADING, 1, 0, 3), (marks.CODE, 0, 2, 4)],
        [(marks.HEADING, 1, 0, 3), (marks.LINK, 0, 2, 4)],
        [(marks.HEADING, 1, 0, 3), (marks.LINK, 1, 0, 1)],
        [(marks.HEADING, 1, 0, 3), (marks.SPAN, 1, 0, 1)],
        [(marks.LINK, 0, 0, 1)],
    ],
)
def test_marks_are_checked(wrong):
    assert received(forged("abcd", [(marks.HEADING, 1, 0, 3)], ["https://a"])).text == "abcd"
    with pytest.raises(Violation):
        received(forged("abcd", wrong, ["https://a"]))
