"""The library for programs that run on asyncio."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Self, Unpack

from sandboxx.api import Sandbox
from sandboxx.config import settings
from sandboxx.config.settings import Options, ReadOptions
from sandboxx.files.source import Source
from sandboxx.model import ranges
from sandboxx.model.errors import Cancelled
from sandboxx.model.request import Request
from sandboxx.model.result import Result


class AsyncSandbox:
    """As `Sandbox`, without ever blocking the event loop. Calls beyond `jobs` wait their turn."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._sandbox = Sandbox(**options)
        self._extractor = self._sandbox._extractor
        self._threads = ThreadPoolExecutor(self._extractor.jobs, "sandboxx-job")

    async def extract(
        self,
        source: Source,
        *,
        pages: str | None = None,
        layout: bool = False,
        password: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Result:
        """Read a path, bytes or a binary file. Cancelling the task ends its sandbox."""
        chosen = settings.for_one_call(self._extractor.settings, options)
        request = Request(ranges.parse(pages), layout, password)
        reading = self._threads.submit(self._extractor.read, source, request, chosen)
        try:
            return await asyncio.wrap_future(reading)
        except asyncio.CancelledError:
            request.deadline.cancel()
            if not reading.cancel():  # the caller may close the file only once it is let go
                with suppress(Cancelled):
                    await asyncio.wrap_future(reading)
            raise

    async def extract_many(
        self,
        sources: Iterable[Source] | AsyncIterable[Source],
        *,
        pages: str | None = None,
        layout: bool = False,
        password: str | None = None,
        ordered: bool = True,
        **options: Unpack[ReadOptions],
    ) -> AsyncIterator[Result]:
        """Read `jobs` documents at a time, taking from `sources` only as results are taken."""
        if isinstance(sources, str | bytes):
            raise TypeError("expected several documents; for one, call extract")
        running: deque[asyncio.Task[Result]] = deque()

        async def next_result() -> Result:
            awaited = [running[0]] if ordered else running
            done, _ = await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
            running.remove(task := done.pop())
            return task.result()

        try:
            async for source in _each(sources):
                reading = self.extract(
                    source, pages=pages, layout=layout, password=password, **options
                )
                running.append(asyncio.create_task(reading))
                if len(running) > self._extractor.jobs:
                    yield await next_result()
            while running:
                yield await next_result()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def close(self) -> None:
        """Remove every sandbox. Calls that are under way, or come later, raise RuntimeError."""
        await asyncio.to_thread(self._sandbox.close)
        self._threads.shutdown(wait=False)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _each(sources: Iterable[Source] | AsyncIterable[Source]) -> AsyncIterator[Source]:
    if isinstance(sources, AsyncIterable):
        async for source in sources:
            yield source
    else:
        for source in sources:
            yield source
