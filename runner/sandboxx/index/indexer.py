"""One run over a folder: what has changed, and then reading it."""

import os
import sqlite3
import time
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from sandboxx.config.settings import Settings
from sandboxx.files.listing import Walker
from sandboxx.files.source import Listed, open_input
from sandboxx.image import recipe
from sandboxx.index.catalog import Catalog, Stamp
from sandboxx.index.store import MOST_FAILURES
from sandboxx.model.errors import EngineError, InputError, TooLarge
from sandboxx.model.request import Request
from sandboxx.model.result import Result
from sandboxx.pipeline.extractor import Extractor

_TICK_SECONDS = 0.02


@dataclass
class Survey:
    """What a walk through the folder found."""

    due: dict[Listed, int] = field(default_factory=dict)  # each file to read, with its id
    unlisted: list[Listed] = field(default_factory=list)
    files: int = 0
    dropped: int = 0


def resolve(folder: str) -> str:
    """The folder's real path, if it can be listed."""
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}; name a folder") from None
    return os.path.realpath(folder)


def _is_gone(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


class Indexer:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._settings = settings
        self._readers = recipe.digest()
        if settings.image:  # which brings readers of its own
            self._readers = recipe.short_hash(self._readers, settings.image)

    def survey(self, folder: str, own: Collection[str], *, rebuild: bool) -> Survey:
        """Enter new names, mark what has changed as pending, and drop what is gone."""
        survey, catalog = Survey(), self._catalog
        unseen = catalog.below(folder)
        with catalog.transaction():
            for found in Walker().walk(folder):
                if found.problem:
                    survey.unlisted.append(found)
                elif found.path not in own:
                    survey.files += 1
                    if (row := unseen.pop(found.path, None)) is None:
                        survey.due[found] = catalog.add(found.path)
                    elif self._is_due(found, row, rebuild):
                        survey.due[found] = row["id"]
            unknown = tuple(os.path.join(found.path, "") for found in survey.unlisted)
            for path, row in unseen.items():
                if not path.startswith(unknown):
                    catalog.drop(row["id"])
                    survey.dropped += 1
        return survey

    def _is_due(self, found: Listed, row: sqlite3.Row, rebuild: bool) -> bool:
        if row["state"] == "pending":
            return True
        if rebuild or row["state"] == "error" or self._has_changed(found, row):
            self._catalog.reset(row["id"])
            return True
        if row["state"] == "read":
            return bool(row["cut_at"] and row["cut_at"] < self._settings.max_text)
        if row["sha256"] is None:  # it was over the input limit
            return bool(row["size"] <= self._settings.max_input)
        tries_left = row["state"] == "failed" and row["failures"] < MOST_FAILURES
        return bool(tries_left or row["readers"] != self._readers)

    def _has_changed(self, found: Listed, row: sqlite3.Row) -> bool:
        """Where only the ctime leaves a doubt, as it does after a chmod, the hash decides."""
        stamp = Stamp.of(found.path)
        if stamp.size is None or (stamp.size, stamp.mtime) != (row["size"], row["mtime"]):
            return True
        if row["sha256"] is None or (stamp.ctime and stamp.ctime == row["ctime"]):
            return False
        try:
            with open_input(found, stamp.size) as payload:
                if payload.sha256 != row["sha256"]:
                    return True
        except (InputError, TooLarge):
            return True
        self._catalog.restamp(row["id"], stamp)
        return False

    def read(
        self, extractor: Extractor, due: dict[Listed, int], pause: float
    ) -> Generator[tuple[Result | None, int], None, None]:
        """Commit each file's result, and yield it with its count of failed runs.

        The result is None for a file that has gone in the meantime.
        """
        in_hand: dict[str, Stamp] = {}
        rested_at = 0.0

        def sources() -> Iterator[Listed | None]:
            for found in due:
                while pause and (len(in_hand) >= extractor.jobs or time.monotonic() < rested_at):
                    time.sleep(_TICK_SECONDS)
                    yield None
                in_hand[found.path] = Stamp.of(found.path)
                yield found

        with closing(extractor.read_many(sources(), Request())) as results:
            for found, result in results:
                if result.reason == "engine":
                    raise EngineError(result.message)
                file, stamp = due[found], in_hand.pop(found.path)
                gone = result.status == "error" and _is_gone(found.path)
                failures = 0
                with self._catalog.transaction():
                    if gone:
                        self._catalog.drop(file)
                    else:
                        failures = self._catalog.record(
                            file, stamp, result, self._readers, self._settings.max_text
                        )
                if result.attempts:
                    rested_at = time.monotonic() + pause
                yield None if gone else result, failures
