"""One job in one sandbox, and the judgement of how it ended."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from sandboxx.config.settings import Settings
from sandboxx.files.spool import Spool
from sandboxx.model import ranges
from sandboxx.model.content import Extent
from sandboxx.model.deadline import Deadline
from sandboxx.model.result import FAILURES, Attempt
from sandboxx.model.units import show_size
from sandboxx.pipeline.budgets import Unpacked, Waiting
from sandboxx.pipeline.plan import Read, Run, Verdict
from sandboxx.protocol.job import Job
from sandboxx.protocol.transcript import Transcript
from sandboxx.sandbox.lease import Lease
from sandboxx.sandbox.session import Document, Ending, Session
from sandboxx_guest.shared import formats, wire


class Outcome(NamedTuple):
    run: Run
    attempt: Attempt
    transcript: Transcript
    child_spool: Spool


@dataclass
class JobRunner:
    """For the jobs of one document and its children. `running` is what the metrics look at."""

    settings: Settings
    lease: Lease
    deadline: Deadline
    unpacked: Unpacked
    waiting: Waiting
    running: set[tuple[Session, Transcript]]
    on_job: Callable[[], None] | None

    def run(
        self, step: Read, job: Job, document: Document, spool: Spool, on_page: Callable[[], None]
    ) -> Outcome:
        limits, seconds = self.lease.limits, self.settings.timeout
        if step.purpose == "layout":
            limits = limits._replace(memory=self.settings.layout_memory)
            seconds = self.settings.layout_timeout
        child_spool = Spool()

        def keep_child(untrusted: bytes) -> Extent:
            self.unpacked.charge(len(untrusted))
            return child_spool.keep(untrusted)

        transcript = Transcript(job, spool.keep, keep_child, self.waiting.admit)
        last_page_at = 0.0

        def feed(untrusted: bytes) -> None:
            nonlocal last_page_at
            before = len(transcript.pages)
            transcript.feed(untrusted)
            for _ in range(before, len(transcript.pages)):
                last_page_at = time.monotonic()
                on_page()

        session = self.lease.take(limits, self.deadline, fresh=step.fresh)
        began = time.monotonic()
        if self.on_job:
            self.on_job()
        seconds = max(min(seconds, self.deadline.left), 0.001)
        self.running.add((session, transcript))
        try:
            ending = session.run(job.options(), document, seconds, feed, self.deadline)
            took, usage = time.monotonic() - began, session.usage
            verdict = _judge(ending, transcript, limits.memory, seconds)
            session.sound = verdict.outcome not in FAILURES
            self._settle_unpacked(job, transcript, verdict)
        except BaseException:
            child_spool.close()
            raise
        finally:
            self.running.discard((session, transcript))
            self.lease.give_back(session)
        attempt = Attempt(
            reader=transcript.reader,
            outcome=verdict.outcome,
            seconds=round(took, 3),
            cpu_seconds=usage.cpu_seconds,
            peak_memory=usage.peak_memory,
        )
        # An OCR job's earlier pages have used up the time of the one that it stopped at.
        lately = began + (0 if step.purpose == "ocr" else took / 2)
        run = Run(
            step.purpose, transcript.reader, verdict, last_page_at > lately, _stop(job, transcript)
        )
        return Outcome(run, attempt, transcript, child_spool)

    def _settle_unpacked(self, job: Job, transcript: Transcript, verdict: Verdict) -> None:
        """Children's bytes were charged as they came. What a retry inflates again counts once."""
        counts = (job.details and verdict.outcome == "ok") or transcript.unpacked > job.max_unpacked
        total = max(transcript.unpacked, transcript.child_bytes) if counts else 0
        self.unpacked.charge(total - transcript.child_bytes)


def _stop(job: Job, transcript: Transcript) -> int | None:
    """The first page that was asked for and did not come, though the text's limit left room."""
    if transcript.pages and transcript.pages[-1].cut:
        return None
    # A job that names its pages knows that they exist, whatever this reader counts.
    count = wire.MAX_PAGES if job.exact else transcript.page_count or 0
    asked = formats.first_share(transcript.format or "", ranges.count(job.pages, count), job.share)
    return next(islice(ranges.numbers(job.pages, count), len(transcript.pages), asked), None)


def _judge(ending: Ending, transcript: Transcript, memory: int, seconds: float) -> Verdict:
    """Only an end record together with the matching exit status counts."""
    outcome, detail = ending.failure, ending.detail
    if outcome is None:
        said = transcript.outcome if transcript.complete else None
        if said and wire.OUTCOME_STATUS[said] == ending.status:
            outcome = said
        else:
            outcome, detail = "crash", f"exit status {ending.status} with no end record to match"
    messages = {
        "oom": f"the reader ran out of memory ({show_size(memory)})",
        "timeout": f"the reader ran out of time ({round(seconds, 3):g} s)",
        "crash": f"the reader crashed ({detail})",
    }
    return Verdict(outcome, messages.get(outcome, transcript.message))
