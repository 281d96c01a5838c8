"""No document and no job can get a reader to run outside its filter."""

from contextlib import closing, contextmanager

import pytest

from sandboxx.config.settings import load
from sandboxx.model.deadline import Deadline
from sandboxx.sandbox import engines
from sandboxx.sandbox.engines.base import Limits
from sandboxx.sandbox.session import Session
from sandboxx_guest.runtime.frames import OUT_OF_STEP_STATUS
from sandboxx_guest.shared import wire

# It leaves its document on stdin, ends well all the same, and tells whether it was confined.
CARELESS = """
def _do(job, for_checks):
    os.read(0, job.options_size)
    try:
        os.pipe()
        _send(b"free")
    except PermissionError:
        _send(b"confined")
    return 0
"""
CONFINED = wire.HEADER.pack(wire.CONFINED, 0) + b"confined"


class Bytes(list):
    size = property(lambda self: sum(map(len, self)))


@contextmanager
def started(**options):
    settings = load(options)
    with closing(engines.create(settings)) as engine:
        engine.prepare(Deadline())
        box = engine.launch(Limits.of(settings), preload=False)
        try:
            session = Session(box, Limits.of(settings), for_documents=True)
            yield session, session.greet(Deadline()).take("ticket", str)
        finally:
            box.destroy()


@pytest.fixture
def careless(main_engine, variant_image):
    with variant_image(append={"runtime/reader_process.py": CARELESS}):
        yield


def test_a_job_that_asks_for_a_check_is_confined_like_any_other(careless):
    said = []
    with started() as (session, _):
        session.run({"check": "network"}, Bytes([b"x"]), 30, said.append, Deadline())
    assert b"".join(said) == CONFINED


def test_bytes_left_of_a_document_are_no_job_and_end_the_sandbox(careless):
    said = []
    with started(reuse=9) as (session, ticket):
        forged = wire.JOB.pack(ticket.encode(), 2, 0, 30, b"") + b"{}"  # even with the last ticket
        assert session.run({}, Bytes([forged]), 30, said.append, Deadline()).status == 0
        while (more := session.box.transfer(memoryview(b""), 30)[1]) != b"":
            assert more is None
        assert session.box.wait() == OUT_OF_STEP_STATUS
    assert b"".join(said) == CONFINED
