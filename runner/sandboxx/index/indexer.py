"""One run over a folder: what has changed, and then reading it."""

import functools
import json
import os
import sqlite3
import time
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

from sandboxx.files.listing import Walker
from sandboxx.files.source import Listed
from sandboxx.files.stamp import Stamp, has_content, is_gone
from sandboxx.image import recipe
from sandboxx.index.catalog import Catalog
from sandboxx.index.store import MOST_FAILURES
from sandboxx.model.errors import EngineError, InputError
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.pipeline.extractor import Extractor

_TICK_SECONDS = 0.02
# With another value of one of these, more of a file may be read.
_OPTIONS = (
    *("formats", "depth", "max_children", "ocr", "ocr_language"),
    *("max_input", "max_unpacked", "deadline"),
)
_NOTHING_TO_GAIN = {"hidden_text"}  # by reading a file again that has only these warnings


@dataclass
class Survey:
    """What a walk through the folder found."""

    due: dict[Listed, int] = field(default_factory=dict)  # each file to read, with its id
    unlisted: list[Listed] = field(default_factory=list)
    away: dict[str, int] = field(default_factory=dict)  # empty roots, with the files they keep
    files: int = 0
    dropped: int = 0


def resolve(folder: str) -> str:
    """The folder's real path, if it can be listed."""
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise InputError(
            f"{folder} cannot be listed: {error.strerror}; what the index has below it stays"
            " until you drop it with --forget"
        ) from None
    return os.path.realpath(folder)


def _with_those_above(folders: Iterable[str], top: str) -> set[str]:
    found: set[str] = set()
    for folder in folders:
        while folder not in found and len(folder) >= len(top):
            found.add(folder)
            folder = os.path.dirname(folder)
    return found


class Indexer:
    def __init__(self, catalog: Catalog, extractor: Extractor, *, documents: bool) -> None:
        self._catalog = catalog
        self._extractor = extractor
        self._settings = extractor.settings
        self._documents = documents

    @functools.cached_property
    def _readers(self) -> str | None:
        """Their version, with the options that they get. None where only an engine could tell."""
        with suppress(EngineError):
            options = [getattr(self._settings, name) for name in _OPTIONS]
            return recipe.short_hash(self._extractor.image_name(), repr(options))
        return None

    def survey(self, folder: str, own: Collection[str], *, rebuild: bool) -> Survey:
        """Enter new names, mark what has changed as pending, and drop what is gone."""
        survey, catalog = Survey(), self._catalog
        unseen, filled = catalog.below(folder), set()
        with catalog.transaction():
            for found in Walker().walk(folder):
                if found.problem:
                    survey.unlisted.append(found)
                elif found.path not in own:
                    survey.files += 1
                    filled.add(os.path.dirname(found.path))
                    if (row := unseen.pop(found.path, None)) is None:
                        survey.due[found] = catalog.add(found.path)
                    elif self._is_due(found, row, rebuild):
                        survey.due[found] = row["id"]
            filled = _with_those_above(filled, folder)
            catalog.add_roots([folder, *filter(os.path.ismount, filled)])
            self._drop(unseen, sorted({folder, *catalog.roots_below(folder)} - filled), survey)
        return survey

    def _drop(self, unseen: dict[str, sqlite3.Row], empty_roots: list[str], survey: Survey) -> None:
        """A root with no file at all is what a disk that is away leaves, so it drops nothing."""
        unknown = tuple(os.path.join(found.path, "") for found in survey.unlisted)
        starts = {root: os.path.join(root, "") for root in empty_roots}
        for path, row in unseen.items():
            if path.startswith(unknown):
                continue
            if root := next((root for root in starts if path.startswith(starts[root])), None):
                survey.away[root] = survey.away.get(root, 0) + 1
            else:
                self._catalog.drop(row["id"])
                survey.dropped += 1

    def _is_due(self, found: Listed, row: sqlite3.Row, rebuild: bool) -> bool:
        if row["state"] == "pending":
            return True
        if rebuild or row["state"] == "error" or self._has_changed(found, row):
            self._catalog.reset(row["id"])
            return True
        if row["sha256"] is None:  # it was over the input limit
            return bool(row["size"] <= self._settings.max_input)
        was_cut = row["cut_at"] and row["cut_at"] < self._settings.max_text
        if (was_cut or row["failures"]) and row["failures"] < MOST_FAILURES:
            return True
        lacks = set(json.loads(row["warnings"] or "[]")) - _NOTHING_TO_GAIN
        is_whole = row["state"] == "read" and not lacks and not row["failures"]
        return self._documents and not is_whole and self._readers not in (None, row["readers"])

    def _has_changed(self, found: Listed, row: sqlite3.Row) -> bool:
        """Where only the ctime leaves a doubt, as it does after a chmod, the hash decides."""
        stamp, earlier = Stamp.of(found.path), Stamp(*(row[name] for name in Stamp._fields))
        if stamp.size is None or (stamp.size, stamp.mtime) != (earlier.size, earlier.mtime):
            return True
        if row["sha256"] is None or stamp.proves_unchanged(earlier):
            return False
        if not has_content(found, stamp.size, row["sha256"]):
            return True
        self._catalog.restamp(row["id"], stamp)
        return False

    def read(
        self, due: dict[Listed, int], pause: float, request: Request
    ) -> Generator[tuple[Result | None, int], None, None]:
        """Commit each file's result, and yield it with its count of failed runs.

        The result is None for a file that has gone in the meantime.
        """
        in_hand: dict[str, Stamp] = {}
        extractor, rested_at = self._extractor, 0.0

        def sources() -> Iterator[Listed | None]:
            for found in due:
                while pause and (len(in_hand) >= extractor.jobs or time.monotonic() < rested_at):
                    time.sleep(_TICK_SECONDS)
                    yield None
                in_hand[found.path] = Stamp.of(found.path)
                yield found

        with closing(extractor.read_many(sources(), request)) as results:
            for found, result in results:
                if result.reason == "engine":
                    raise EngineError(result.message)
                file, stamp = due[found], in_hand.pop(found.path)
                gone = result.status == "error" and is_gone(found.path)
                failures = 0
                with self._catalog.transaction():
                    if gone:
                        self._catalog.drop(file)
                    else:
                        failures = self._catalog.record(
                            file, stamp, result, self._readers or "", self._settings.max_text
                        )
                if result.attempts:
                    rested_at = time.monotonic() + pause
                yield None if gone else result, failures
