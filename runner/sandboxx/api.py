"""The library's two entry points."""

import weakref
from collections.abc import Iterable, Iterator
from typing import Self, Unpack

from sandboxx.config import settings
from sandboxx.config.settings import Options, ReadOptions
from sandboxx.files.source import Source
from sandboxx.model import ranges
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.pipeline.extractor import Extractor


class Sandbox:
    """Reads any number of documents with one set of options. Safe across threads.

    A wrong option raises ConfigError. All other trouble comes back as a result.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self._extractor = Extractor(settings.load(options))
        self._finalizer = weakref.finalize(self, self._extractor.close)

    def extract(
        self,
        source: Source,
        *,
        pages: str | None = None,
        layout: bool = False,
        password: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Result:
        """Read a path, bytes or a binary file. `pages` is written as "1-20,35,40-"."""
        chosen = settings.for_one_call(self._extractor.settings, options)
        return self._extractor.read(source, Request(ranges.parse(pages), layout, password), chosen)

    def extract_many(
        self,
        sources: Iterable[Source],
        *,
        pages: str | None = None,
        layout: bool = False,
        password: str | None = None,
        ordered: bool = True,
        **options: Unpack[ReadOptions],
    ) -> Iterator[Result]:
        """Read `jobs` documents at a time, taking from `sources` only as results are taken.

        With `ordered` false, results come as they finish, so that no slow document holds up others.
        """
        if isinstance(sources, str | bytes):
            raise TypeError("expected several documents; for one, call extract")
        request = Request(ranges.parse(pages), layout, password)
        chosen = settings.for_one_call(self._extractor.settings, options)

        def results() -> Iterator[Result]:  # keeps this Sandbox alive for as long as it runs
            for _, result in self._extractor.read_many(sources, request, chosen, ordered=ordered):
                yield result

        return results()

    def close(self) -> None:
        """Remove every sandbox. Calls that are under way, or come later, raise RuntimeError."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def extract(
    source: Source,
    *,
    pages: str | None = None,
    layout: bool = False,
    password: str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Read one document: a path, bytes or a binary file. A bad document is a result too."""
    with Sandbox(**options) as sandbox:
        return sandbox.extract(source, pages=pages, layout=layout, password=password)
