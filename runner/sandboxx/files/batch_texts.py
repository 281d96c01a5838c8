"""Which texts of a batch are up to date, given its options and its readers."""

import json
from collections.abc import Callable

from sandboxx.config.settings import Settings
from sandboxx.files.access import access_of, took_password
from sandboxx.files.manifest import Entry
from sandboxx.files.output_tree import OutputTree
from sandboxx.files.source import Listed
from sandboxx.files.stamp import Stamp
from sandboxx.files.text_names import located
from sandboxx.model import ranges
from sandboxx.model.request import Request
from sandboxx.model.result import FAILURES, Child, Result

_SHAPING = ("to", "formats", "max_text", "depth", "max_children", "ocr", "ocr_language")
# Raising one of these to get at what it held back must not have all the rest read again.
_LIMITS = ("max_input", "max_unpacked", "deadline")


def _lost_to_a_failure(file: Result | Child) -> bool:
    lacking = any(notice.code in ("recovered", "no_text_layer") for notice in file.warnings)
    failed = any(attempt.outcome in FAILURES for attempt in file.attempts)
    return file.status == "failed" or (failed and lacking)


class BatchTexts:
    """`readers` gives the readers' version, or None where it is not to be had."""

    def __init__(
        self,
        tree: OutputTree,
        settings: Settings,
        request: Request,
        readers: Callable[[], str | None],
    ) -> None:
        self.tree = tree
        self._readers = readers
        self._has_password = bool(request.password)
        asked = {
            "pages": ranges.show(request.pages),
            "layout": request.layout and settings.layout_max_pages,
        }
        self._options = json.dumps(asked | {name: getattr(settings, name) for name in _SHAPING})
        limits = {name: getattr(settings, name) for name in _LIMITS}
        self._limits = json.dumps(limits | {"password": self._has_password})

    def is_done(self, found: Listed) -> bool:
        return self.tree.is_done(found, self._is_made_alike)

    def _is_made_alike(self, entry: Entry) -> bool:
        same = entry.options == self._options and entry.limits in (None, self._limits)
        return same and entry.readers is not None and entry.readers == self._readers()

    def keep(self, found: Listed, stamp: Stamp, result: Result) -> None:
        """Before its line is printed. `stamp` is from before it was read."""
        if result.status == "ok":
            private = took_password(result, offered=self._has_password)
            self.tree.write(found, stamp, result, access_of(found.path, private=private))
        elif result.status == "unreadable":
            self.tree.remove_outdated(found)

    def finish(self, found: Listed, stamp: Stamp, result: Result) -> None:
        """After the line of a document that was read."""
        left = {child.reason for child in result.children} & {"too_large", "unsafe", "encrypted"}
        may_open = self._has_password and "encrypted" in left  # with the next run's password
        files: list[Result | Child] = [result, *result.children]
        worth_a_retry = may_open or any(map(_lost_to_a_failure, files))
        entry = Entry(
            located(found.path),
            stamp,
            result.sha256,
            options=None if worth_a_retry else self._options,
            limits=self._limits if left or result.truncated else None,
            readers=self._readers(),
        )
        self.tree.finish(found, entry)
