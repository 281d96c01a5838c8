"""The ledger's decisions, the checks on messages, and the root."""

import json
import os
from dataclasses import replace

import pytest

from sandboxx.config.settings import load
from sandboxx.files.source import Listed, open_input
from sandboxx.model.errors import ConfigError, InputError, Violation
from sandboxx.model.result import Active, Attempt, Child, Notice, Page, Result
from sandboxx.queue import asking, messages
from sandboxx.queue.ledger import LEASE_SECONDS, Ledger
from sandboxx.queue.messages import Note
from sandboxx.queue.root import Root

CHILD = {"name": "a", "parent": None, "size": 1, "sha256": None, "format": "txt", "status": "ok"}
CHILD |= {"reason": None, "message": None, "start": 0, "end": 4, "page_count": 1}
RESULT = Result(
    status="ok",
    text="a\tü\n",
    pages=(Page(number=1, label=None, start=0, end=4, reader="pymupdf"),),
    warnings=(Notice(code="damaged", message="m", pages=(1,)),),
    attempts=(Attempt(reader=None, outcome="ok", seconds=1, cpu_seconds=0.5, peak_memory=None),),
    metadata={"title": "Offer"},
    active=(Active(kind="macro", detail="vba"),),
    children=(Child(**CHILD),),
    _locked=True,
)
DONE = Note(kind="done", number=1, delivery=1, result=RESULT)


def ledger_of(*names):
    ledger = Ledger(100)
    for name in names:
        ledger.add(Listed(name))
    return ledger


def tell(ledger, kind, entry, **fields):
    note = Note(kind=kind, number=entry.number, delivery=entry.delivery, **fields)
    return list(ledger.hear(note))


def lapse(ledger, seconds=LEASE_SECONDS, *, empty=False):
    ledger.now += seconds
    return [(source.path, result.reason) for source, result in ledger.review(queue_is_empty=empty)]


def test_a_second_result_is_dropped():
    ledger = ledger_of("a")
    assert [len(list(ledger.hear(DONE))) for _ in range(2)] == [1, 0]


def test_a_job_that_kills_workers_is_given_up_and_its_neighbour_is_not():
    ledger = ledger_of("killer", "neighbour")
    for _ in range(2):
        for entry in list(ledger.to_send()):
            tell(ledger, "running", entry)
        assert lapse(ledger) == []
    (killer,) = ledger.to_send()
    tell(ledger, "running", killer)
    assert lapse(ledger) == [("killer", "crash")]
    assert [entry.source.path for entry in ledger.to_send()] == ["neighbour"]


def test_a_long_job_is_left_alone_even_if_the_broker_redelivers_it():
    ledger = ledger_of("a")
    (entry,) = ledger.to_send()
    for _ in range(100):
        tell(ledger, "running", entry)
        tell(ledger, "redelivered", entry)
        assert lapse(ledger, LEASE_SECONDS - 1, empty=True) == list(ledger.to_send()) == []


@pytest.mark.parametrize("kind", ["returned", "redelivered", None])
def test_a_job_that_never_ran_is_sent_again_at_no_cost(kind):
    ledger = ledger_of("a")
    for _ in range(10):
        (entry,) = ledger.to_send()
        assert lapse(ledger) == list(ledger.to_send()) == []  # it may be in the queue
        assert (tell(ledger, kind, entry) if kind else lapse(ledger, empty=True)) == []


def test_a_result_survives_the_trip():
    note = messages.decode(Note, messages.encode(DONE))
    assert note == DONE and note.result._locked


def test_messages_of_the_first_release_are_understood():
    job = """{"batch": "0123456789abcdef0123456789abcdef", "number": 1, "delivery": 1, "path": "/a",
        "below": "", "pages": "1-100000", "layout": false}"""
    note = """{"kind": "done", "number": 1, "delivery": 1, "trouble": null, "result": {"file": null,
        "sha256": null, "status": "ok", "reason": null, "message": null, "engine": "docker",
        "format": "pdf", "page_count": 0, "text": "", "truncated": false, "cached": false,
        "pages": [], "warnings": [], "attempts": []}}"""
    assert messages.decode(messages.Job, job).options == {}
    assert messages.decode(Note, note).result.format == "pdf"


@pytest.mark.parametrize(("order", "whole"), [([0, 1, 1, 2], True), ([0, 2], False)])
def test_pieces_may_come_twice_but_none_may_be_missing(order, whole):
    long = replace(DONE, result=replace(RESULT, text="ü" * messages.PIECE_SIZE))
    notes = [messages.decode(Note, piece) for piece in messages.in_pieces(long)]
    ledger = ledger_of("a")
    list(ledger.to_send())
    *early, last = (ledger.collect(notes[n], notes[n].piece) for n in order)
    assert not any(early) and (last == messages.encode(long)) == whole


def test_a_batch_may_ask_a_worker_for_less_but_not_for_more():
    own = load({"depth": 2, "formats": "pdf,zip", "ocr": "never", "to": "html"})
    asked = {"depth": 5, "formats": ("pdf", "docx"), "ocr": "always", "max_text": 9}
    settings, lessened = asking.grant(own, asking.as_typed(asked))
    assert settings == replace(own, formats=("pdf",), max_text=9, to="text")
    assert lessened == ["--depth", "--formats", "--ocr"]
    for options in ({"memory": "9g"}, {"cache": "/tmp"}, {"depth": "-1"}):
        with pytest.raises(ConfigError):
            asking.grant(own, options)


@pytest.mark.parametrize(
    "change",
    [
        {"text": "\x9b2J"},
        {"text": "\ud800"},
        {"text": None},
        {"message": "\x1b[2J"},
        {"status": ["ok"]},
        {"status": "error", "reason": "other"},
        {"page_count": True},
        {"pages": [{"number": 1, "label": None, "start": 0, "end": 5, "reader": "pymupdf"}]},
        {"warnings": "none"},
        {"metadata": {"\x1b": "a"}},
        {"children": [CHILD | {"name": "\x1b[2J"}]},
        {"children": [CHILD | {"end": 5}]},
        {"children": [CHILD | {"parent": 0}]},
        {"children": [CHILD | {"size": -1}]},
        {"children": [CHILD | {"reason": "oom"}]},
        {"attempts": [{"outcome": "ok", "seconds": float("nan")}]},
    ],
)
def test_a_wrong_result_is_refused(change):
    note = json.loads(messages.encode(DONE))
    note["result"] |= change
    with pytest.raises(Violation):
        messages.decode(Note, json.dumps(note))


@pytest.mark.parametrize(
    "untrusted", ["\ud800", b"\xff", "[]", "{}", pytest.param("[" * 10**5, id="deep")]
)
def test_what_is_no_message_is_refused(untrusted):
    with pytest.raises(Violation):
        messages.decode(messages.Job, untrusted)


@pytest.fixture
def root(tmp_path):
    for folder in ("root/sub", "root-too/sub"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a").write_text(folder)
    os.symlink("sub/a", tmp_path / "root/inner")
    os.symlink("../root-too", tmp_path / "root/outer")
    os.symlink("root", tmp_path / "mount")
    os.mkfifo(tmp_path / "root/pipe")
    return Root(str(tmp_path / "mount"))


def content(listed):
    with open_input(listed, 100) as file:
        return b"".join(file)


@pytest.mark.parametrize(
    ("name", "below"), [("root/inner", ""), ("mount/sub/../sub/a", ""), ("mount", "sub/a")]
)
def test_named_links_that_stay_inside_are_followed(root, tmp_path, name, below):
    assert content(root.locate(f"{tmp_path}/{name}", below)) == b"root/sub"


@pytest.mark.parametrize(
    ("name", "below", "said"),
    [
        ("root-too/sub/a", "", "outside"),
        ("root/../root-too/sub/a", "", "outside"),
        ("root/outer/sub/a", "", "outside"),
        ("root/outer/missing", "", "outside"),
        ("root", "../root-too/sub/a", "outside"),
        ("root", "/sub/a", "outside"),
        ("root", "outer/sub/a", "Not a directory"),
        ("root", "inner", "not a regular file"),
        ("root/pipe", "", "not a regular file"),
        ("root/sub", "", "not a regular file"),
        ("root/missing", "", "No such file"),
        ("root/\0", "", "no absolute path"),
    ],
)
def test_the_root_refuses(root, tmp_path, name, below, said):
    with pytest.raises(InputError, match=said):
        content(root.locate(f"{tmp_path}/{name}", below))


@pytest.mark.parametrize("swapped", ["sub", "sub/a"])
def test_a_link_swapped_in_after_the_check_is_not_followed(root, tmp_path, swapped):
    listed = root.locate(f"{tmp_path}/root/sub/a", "")
    os.rename(tmp_path / "root" / swapped, tmp_path / "gone")
    os.symlink(tmp_path / "root-too" / swapped, tmp_path / "root" / swapped)
    with pytest.raises(InputError, match=r"Not a directory|not a regular file"):
        content(listed)
