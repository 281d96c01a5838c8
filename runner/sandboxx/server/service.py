"""From a request to an answer: a place, the upload, a turn, a sandbox."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from starlette.requests import Request as HttpRequest

from sandboxx.config.settings import Settings
from sandboxx.model.errors import Cancelled
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.pipeline.extractor import Extractor
from sandboxx.server.answers import Answer
from sandboxx.server.disk import Room
from sandboxx.server.rules import Refusal, Rules, gone
from sandboxx.server.turns import Ticket, Turns
from sandboxx.server.upload import Body, Upload, asked


@dataclass(frozen=True)
class Task:
    """What a route wants of a document."""

    adjust: Callable[[Request, Settings], tuple[Request, Settings]]
    answer: Callable[[Result, int], Answer]  # from the result and the document's size


async def _departure(http: HttpRequest) -> None:
    while (await http.receive())["type"] != "http.disconnect":
        pass


class Service:
    """All but the reading itself runs in the event loop, so the counts need no lock."""

    def __init__(self, extractor: Extractor, rules: Rules) -> None:
        self.extractor = extractor
        self.rules = rules
        self.places = extractor.jobs + rules.queue
        self.admitted = 0
        self.turns = Turns(extractor.jobs)
        self.uploads, self.answers = Room(rules.spool), Room(rules.spool)
        self._threads = ThreadPoolExecutor(self.turns.places, "sandboxx-job")

    @property
    def health(self) -> str:
        pool = self.extractor.pool
        return "no_sandbox" if pool.trouble else "ok" if pool.has_started else "starting"

    async def read(self, http: HttpRequest, task: Task) -> Answer:
        """The request keeps its place until its answer is sent."""
        settings, until_answered = self.extractor.settings, http.state.until_answered
        task.adjust(*asked(http, (), self.rules, settings))
        reserved = ExitStack()
        body = Body(http, settings.max_input, partial(self._reserve, reserved))
        until_answered.enter_context(self._place())
        with ExitStack() as held:
            with reserved:
                upload = await body.spool(held)
            held.callback(self.uploads.take(upload.size))
            http.state.facts["size"] = upload.size
            request, settings = task.adjust(*asked(http, upload.fields, self.rules, settings))
            deadline = request.deadline.within(self.rules.deadline)
            request = replace(request, deadline=deadline, name=upload.name)
            departure = asyncio.create_task(_departure(http))
            departure.add_done_callback(lambda _: deadline.cancel())
            held.callback(departure.cancel)
            answer = await self._in_its_turn(upload, request, settings, task, departure)
        until_answered.callback(answer.close)
        until_answered.callback(self.answers.take(answer.on_disk))
        http.state.facts["format"] = answer.format
        return answer

    async def _reserve(self, reserved: ExitStack, size: int) -> None:
        try:
            async with asyncio.timeout(self.rules.deadline):
                await self.uploads.until_free(size)
        except TimeoutError:
            raise self._busy() from None
        reserved.callback(self.uploads.take(size))

    async def _in_its_turn(
        self,
        upload: Upload,
        request: Request,
        settings: Settings,
        task: Task,
        departure: asyncio.Task[None],
    ) -> Answer:
        """Each turn ends only when its sandbox is given up, so the next makes none too many."""
        ticket, loop = Ticket(), asyncio.get_running_loop()
        while True:
            self.turns.join(ticket)
            try:
                await self._wait(ticket, request, departure)
                deadline = request.deadline.within(also=ticket.turn)
                own = replace(request, deadline=deadline, on_job=ticket.begin)
                return await loop.run_in_executor(
                    self._threads, self._read, upload, own, settings, task
                )
            except Cancelled:
                if departure.done() or not ticket.turn.cancelled:
                    raise
            finally:
                self.turns.leave(ticket)

    async def _wait(self, ticket: Ticket, request: Request, departure: asyncio.Task[None]) -> None:
        async def turn() -> None:
            await ticket.called.wait()
            await self.answers.until_free(0)

        waiting = asyncio.create_task(turn())
        await asyncio.wait(
            [waiting, departure], timeout=request.deadline.left, return_when=asyncio.FIRST_COMPLETED
        )
        if waiting.cancel():
            raise gone() if departure.done() else self._busy()

    def _read(self, upload: Upload, request: Request, settings: Settings, task: Task) -> Answer:
        """In a job's thread. A long answer waits on disk, so that a slow client holds no text."""
        upload.file.seek(0)
        began = time.monotonic()
        result = self.extractor.read(upload.file, request, settings)
        # The document is not to blame if the queue took most of its time.
        fair = min(settings.timeout, self.rules.deadline / 2)
        was_short = request.deadline.at - began < fair
        if was_short and result.reason in ("timeout", "engine") and self.health == "ok":
            raise self._busy()
        return task.answer(replace(result, file=upload.name), upload.size)

    def _busy(self) -> Refusal:
        late = f"the queue took too much of the {self.rules.deadline:g} s allowed; retry later"
        return Refusal(503, "busy", late)

    @contextmanager
    def _place(self) -> Iterator[None]:
        if self.admitted >= self.places:
            raise Refusal(429, "busy", "the queue is full; retry later")
        self.admitted += 1
        try:
            yield
        finally:
            self.admitted -= 1
