"""From a request to a result: a place, the upload, a turn, a sandbox."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from starlette.requests import Request as HttpRequest

from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.pipeline.extractor import Extractor
from sandboxx.server.rules import Refusal, Rules, gone
from sandboxx.server.upload import Body, Upload, asked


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
        self.waiting = 0
        self._turns = asyncio.Semaphore(extractor.jobs)
        self._threads = ThreadPoolExecutor(extractor.jobs, "sandboxx-job")

    @property
    def health(self) -> str:
        pool = self.extractor.pool
        return "no_sandbox" if pool.trouble else "ok" if pool.has_started else "starting"

    async def read(self, http: HttpRequest) -> Result:
        """The request keeps its place until its answer is sent, since that takes memory too."""
        asked(http, (), self.rules.allow_layout)
        body = Body(http, self.extractor.settings.max_input)
        http.state.until_answered.enter_context(self._place())
        with ExitStack() as held:
            upload = await body.spool(held)
            request = asked(http, upload.fields, self.rules.allow_layout)
            request = replace(
                request, deadline=request.deadline.within(self.rules.deadline), name=upload.name
            )
            departure = asyncio.create_task(_departure(http))
            held.callback(departure.cancel)
            await self._take_turn(departure)
            held.callback(self._turns.release)
            left = request.deadline.left
            result = await self._run(upload, request, departure)
            # The document is not to blame if the queue took most of its time.
            fair = min(self.extractor.settings.timeout, self.rules.deadline / 2)
            if left < fair and result.reason in ("timeout", "engine") and self.health == "ok":
                raise self._busy()
            return replace(result, file=upload.name)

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

    async def _take_turn(self, departure: asyncio.Task[None]) -> None:
        turn = asyncio.create_task(self._turns.acquire())
        self.waiting += 1
        try:
            await asyncio.wait(
                [turn, departure], timeout=self.rules.deadline, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            self.waiting -= 1
        if turn.cancel():
            raise gone() if departure.done() else self._busy()

    async def _run(self, upload: Upload, request: Request, departure: asyncio.Task[None]) -> Result:
        """Ends only when the sandbox is given up, so the next turn never makes one too many."""
        departure.add_done_callback(lambda _: request.deadline.cancel())
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self.extractor.read, upload.file, request)
