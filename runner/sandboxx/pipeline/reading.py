"""One file on its way through the cache and the readers: plan, step, and plan again."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sandboxx.config.settings import Settings
from sandboxx.model import ranges
from sandboxx.model.content import Details
from sandboxx.model.errors import EngineError, NotInCache, Overdue
from sandboxx.model.request import Request
from sandboxx.model.result import FAILURES, Attempt
from sandboxx.pipeline import plan
from sandboxx.pipeline.cores import Cores
from sandboxx.pipeline.jobs import JobRunner, Outcome
from sandboxx.pipeline.progress import Progress
from sandboxx.protocol.job import Job
from sandboxx.sandbox.session import Document
from sandboxx_guest.shared import formats

if TYPE_CHECKING:
    from sandboxx.pipeline.caching import Caching


class Context(NamedTuple):
    """What the files of one document share."""

    settings: Settings
    request: Request
    runner: JobRunner
    cores: Cores
    caching: "Caching | None"
    on_attempt: Callable[[str | None, Attempt], None]  # with the file's format


class File(NamedTuple):
    document: Document | None  # none for the child of a file that came from the cache
    sha256: str
    name: str | None
    depth: int  # the document's own is 0
    max_children: int

    @property
    def hint(self) -> str:
        _, dot, ending = (self.name or "").rpartition(".")
        return formats.SUFFIXES.get(ending.lower(), "") if dot else ""


class Reading:
    def __init__(self, context: Context, file: File, progress: Progress) -> None:
        self._context, self._file, self._progress = context, file, progress
        self._settings = context.settings
        self._recognised = itertools.count(1)
        self._scans = 0

    def run(self) -> None:
        """Fills in the progress, with its verdict."""
        caching, progress = self._context.caching, self._progress
        if caching and caching.load(self._file, progress, self._takes_layout):
            return
        while isinstance(step := plan.next_step(self.facts(), self._settings), plan.Read):
            self._take(step)
        progress.verdict = step
        if caching:
            caching.store(self._file, progress, self._takes_layout())

    def facts(self) -> plan.Facts:
        progress, context = self._progress, self._context
        needed = list(progress.needed())
        missing = [number for number in needed if number not in progress.pages]
        scans = progress.scans(self._settings.ocr)
        # Counting the cores may take a word with the daemon, which a cache hit need not wait for.
        has_pages_to_share = progress.page_count is None or missing or scans
        return plan.Facts(
            wanted=progress.wanted,
            wants_layout=context.request.layout,
            format=progress.format,
            page_count=progress.page_count,
            missing=missing,
            last_page=needed[-1] if needed else None,
            scans=scans,
            has_details=progress.details is not None,
            runs=tuple(progress.runs),
            cores=1 + context.cores.free if has_pages_to_share else 1,
            in_time=bool(context.runner.deadline.left),
        )

    def _takes_layout(self) -> bool:
        return self._context.request.layout and plan.takes_layout(self.facts(), self._settings)

    def _take(self, step: plan.Read) -> None:
        """This thread works through the parts, and so does each core that it can borrow."""
        if self._file.document is None:
            raise NotInCache
        if step.purpose == "ocr" and not self._scans:
            self._scans = len(self._progress.scans(self._settings.ocr))
        cores, began = self._context.cores, time.monotonic()
        parts, attempts = deque(enumerate(step.parts)), list[Attempt]()
        runner = replace(self._context.runner, deadline=self._context.runner.deadline.within())
        helpers: list[Future[None]] = []

        def work(*, borrowed: bool) -> None:
            try:
                while True:
                    try:
                        index, pages = parts.popleft()
                    except IndexError:
                        return
                    for _ in range(0 if borrowed else min(len(parts), cores.free)):
                        if cores.borrow():
                            helpers.append(cores.threads.submit(work, borrowed=True))
                    if not self._run_part(runner, step, pages, attempts, first=not index):
                        parts.clear()
                    if borrowed and cores.is_wanted:
                        return
            except BaseException:
                parts.clear()
                raise
            finally:
                if borrowed:
                    cores.give_back()

        try:
            work(borrowed=False)
        except BaseException:
            runner.deadline.cancel()
            raise
        finally:
            wait(helpers)
            self._list(attempts, time.monotonic() - began)
        for helper in helpers:
            helper.result()

    def _run_part(
        self,
        runner: JobRunner,
        step: plan.Read,
        pages: ranges.Ranges,
        attempts: list[Attempt],
        *,
        first: bool,
    ) -> bool:
        """Whether the step's other parts are still worth a job."""
        progress = self._progress
        assert self._file.document
        with progress.lock:
            max_text = progress.text_left_at(pages[0][0]) if pages else 0
            exact = progress.page_count is not None and any(progress.needed())
        if not first and not (max_text and runner.deadline.left):
            return False
        job = self._job(step, pages, max_text, details=first and step.details, exact=exact)
        on_page = self._count_scan if step.purpose == "ocr" else lambda: None
        try:
            outcome = runner.run(step, job, self._file.document, progress.spool, on_page)
        except Overdue:
            if progress.runs or self._file.depth:
                return False  # the plan sees that the time is up
            raise EngineError("no sandbox was ready before the deadline") from None
        with progress.lock:
            progress.add(step, outcome.transcript, outcome.run.verdict)
            progress.runs.append(outcome.run)
            self._keep_details(job, outcome)
            if (
                step.purpose != "count"
                or outcome.run.verdict.outcome != "ok"
                or not progress.wanted
            ):
                attempts.append(outcome.attempt)
                self._context.on_attempt(progress.format, outcome.attempt)
        ended = outcome.run.verdict.outcome
        return ended == "ok" or (step.purpose == "ocr" and ended in FAILURES)

    def _job(
        self, step: plan.Read, pages: ranges.Ranges, max_text: int, *, details: bool, exact: bool
    ) -> Job:
        settings, unpacked = self._settings, self._context.runner.unpacked
        return Job(
            readers=step.readers,
            pages=pages,
            exact=exact,
            share=step.share,
            max_text=max_text,
            password=self._context.request.password,
            hint=self._file.hint,
            details=details,
            descend=plan.descends(self._file.depth, settings),
            max_children=self._file.max_children,
            max_child=settings.max_input,
            max_unpacked=unpacked.left if details else unpacked.limit,
            ocr=settings.ocr != "never",
            languages=settings.ocr_language,
        )

    def _keep_details(self, job: Job, outcome: Outcome) -> None:
        progress, said = self._progress, outcome.transcript
        if job.details and outcome.run.verdict.outcome == "ok":
            unpacked = max(said.unpacked, said.child_bytes)
            progress.details = Details(
                said.metadata, [], said.children, said.more_children, unpacked
            )
            progress.child_spool = outcome.child_spool
            return
        outcome.child_spool.close()
        self._context.runner.waiting.release(said.children)
        if said.metadata:
            progress.refused_details = Details(said.metadata)

    def _count_scan(self) -> None:
        done, report = next(self._recognised), self._context.request.on_progress
        if report and not self._file.depth:
            report("scanned pages", done, self._scans)

    def _list(self, attempts: list[Attempt], seconds: float) -> None:
        """Jobs of one reader that all ended well are one attempt, however the pages were shared."""
        listed = self._progress.attempts
        good = [attempt for attempt in attempts if attempt.outcome == "ok"]
        listed += [attempt for attempt in attempts if attempt.outcome != "ok"]
        if len(good) == 1:
            seconds = good[0].seconds
        if good and listed and (listed[-1].reader, listed[-1].outcome) == (good[0].reader, "ok"):
            seconds += listed[-1].seconds
            good.append(listed.pop())
        if good:
            cpu = round(sum(attempt.cpu_seconds or 0 for attempt in good), 3)
            peak = max(attempt.peak_memory or 0 for attempt in good)
            merged = replace(good[0], seconds=round(seconds, 3), cpu_seconds=cpu, peak_memory=peak)
            listed.append(merged)
