"""What of a reading goes into the cache, and what may be taken from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from sandboxx.cache.store import Cache, Entry, Key
from sandboxx.config.settings import Settings
from sandboxx.model.content import Details
from sandboxx.pipeline import plan
from sandboxx.pipeline.budgets import Unpacked, Waiting
from sandboxx.pipeline.progress import Progress

if TYPE_CHECKING:
    from sandboxx.pipeline.reading import File

# A child that ends so would end so again, whatever the limits.
_LASTING_REFUSALS = ("unsupported", "corrupt", "encrypted")


@dataclass(frozen=True)
class Caching:
    """Without `with_children`, a file that has any is read again for their bytes."""

    cache: Cache
    image: str
    settings: Settings
    unpacked: Unpacked
    waiting: Waiting
    with_children: bool
    on_lookup: Callable[[bool, int], None]  # whether it was all there, and how many pages were

    def load(self, file: "File", progress: Progress, takes_layout: Callable[[], bool]) -> bool:
        """Fill in what is stored. True if that is a refusal, which ends the reading."""
        key = self._key(file)
        for entry in self.cache.entries(key):
            if not self._allows(entry.format):
                break
            progress.format = entry.format or None
            if entry.refusal and file.depth:
                progress.verdict = plan.Verdict(*entry.refusal)
                progress.refused_details = entry.details
                progress.active = entry.details.active if entry.details else []
                return True
            progress.page_count = entry.page_count
            if not entry.refusal and entry.layout == takes_layout():
                self._fill(entry, file, progress)
                break
            progress.format = progress.page_count = None
        if not file.depth:
            whole = progress.details and all(n in progress.pages for n in progress.needed())
            self.on_lookup(bool(whole), len(progress.pages))
        return False

    def store(self, file: "File", progress: Progress, layout: bool) -> None:
        """Nothing is kept of a reading in which a reader failed or another came to the rescue."""
        outcome, details = progress.verdict.outcome, progress.details
        if not progress.runs or not progress.is_sound:
            return
        entry = Entry(progress.format or "", progress.page_count or 0, layout, progress.remarks)
        if outcome == "ok":
            limited = details and (
                details.more_children or any(c.reason == "too_large" for c in details.children)
            )
            cut = any(page.cut for page in progress.pages.values())  # it ended before its children
            if details and not (limited or cut):
                entry = replace(entry, details=replace(details, active=progress.active))
            elif progress.active:
                return  # its pages would be stored without what is active on them
            pages = [
                page
                for page in progress.pages.values()
                if not (page.stored or page.cut or page.doubtful)
            ]
            self.cache.store(self._key(file), entry, pages, progress.spool)
        elif file.depth and outcome in _LASTING_REFUSALS and self._allows(progress.format):
            refusal = outcome, progress.verdict.message
            said = replace(progress.refused_details or Details(), active=progress.active)
            entry = replace(entry, details=said, refusal=refusal)
            self.cache.store(self._key(file), entry, [], progress.spool)

    def _allows(self, format_name: str | None) -> bool:
        return not format_name or format_name in self.settings.formats

    def _fill(self, entry: Entry, file: "File", progress: Progress) -> None:
        if not self.cache.load_pages(entry, progress.needed(), progress.pages, progress.spool):
            progress.format = progress.page_count = None
            progress.pages.clear()
            return
        progress.remarks = list(entry.remarks)
        if not (details := entry.details):
            return
        progress.active = details.active
        fit = all(
            child.reason or child.size <= self.settings.max_input for child in details.children
        )
        if not details.children or (self.with_children and fit):
            self.unpacked.charge(details.unpacked)
            kept = list(takewhile(self.waiting.admit, details.children))
            details.more_children, details.children = len(kept) < len(details.children), kept
            progress.details = details

    def _key(self, file: "File") -> Key:
        """Beside the image, what else shapes a file's pages, where it is not as usual."""
        settings = self.settings
        unusual = (
            file.hint,
            "" if settings.ocr == "auto" else f"ocr={settings.ocr}",
            settings.ocr_language,
            "" if plan.descends(file.depth, settings) else "flat",
        )
        return file.sha256, " ".join(filter(None, (self.image, *unusual)))
