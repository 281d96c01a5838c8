"""A document and the files inside it: read side by side, and put together in their order."""

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from itertools import islice

from sandboxx.files.spool import Spooled
from sandboxx.model import ranges
from sandboxx.model.content import Attachment, Details, text_weight
from sandboxx.model.result import FAILURES, Child, Notice, Result, Status
from sandboxx.pipeline import plan
from sandboxx.pipeline.assemble import Assembly, Placed
from sandboxx.pipeline.progress import Progress
from sandboxx.pipeline.reading import Context, File, Reading

_AHEAD_A_CORE = 4
_MOST_PAGES_AHEAD = 20_000
# The host holds each child's name, pages and warnings. This is the room for those of all children,
# beside what their text earns, in rough bytes.
_ROOM_FOR_CHILDREN = 48 << 20
_NOT_ALL_READ = Notice(
    code="embedded_files", message="some of the files that it holds were not read"
)


@dataclass(eq=False, repr=False, slots=True)
class _Holder:
    """A file whose children are still to come. It keeps their bytes until the last is done."""

    progress: Progress
    index: int | None  # among the result's children
    ancestors: tuple[str | None, ...]
    waiting: int


@dataclass(eq=False, repr=False, slots=True)
class _Node:
    """A child that waits for its place in the result."""

    attachment: Attachment
    holder: _Holder
    progress: Progress | None = None
    reading: Future[None] | None = None


@dataclass(eq=False, repr=False)
class Tree:
    """For one reading of one document."""

    context: Context
    root: Progress

    _children: list[Child] = field(default_factory=list)
    _pending: deque[_Node] = field(default_factory=deque)
    _open: set[Progress] = field(default_factory=set)
    _running: set[Future[None]] = field(default_factory=set)
    _own_core: Future[None] | None = None
    _incomplete: set[int | None] = field(default_factory=set)  # holders of a child not read
    _limits: dict[str, None] = field(default_factory=dict)  # a warning for each that was met
    _held: int = 0
    _all_cached: bool = True

    def read(self, file: File, result: Result) -> Result:
        settings, root = self.context.settings, self.root
        assembly = Assembly(settings, self.context.runner.deadline)
        self._open.add(root)
        try:
            Reading(self.context, file, root).run()
            result = _with_verdict(result, root)
            if result.status == "unreadable":
                return result
            placed = assembly.add(root)
            if result.status == "ok":
                self._expect(root, None, (file.sha256,))
                self._read_children(assembly)
            return self._finish(result, placed, assembly)
        finally:
            if self._running:
                self.context.runner.deadline.cancel()
                wait(self._running)
            for progress in self._open:
                progress.close()
            assembly.close()

    def _finish(self, result: Result, placed: Placed, assembly: Assembly) -> Result:
        settings, warnings = self.context.settings, list(placed.warnings)
        if assembly.is_cut and all(notice.code != "truncated" for notice in warnings):
            self._limits[assembly.cut_message()] = None
        if assembly.is_late:
            self._limits[f"scans were left when --deadline ({settings.deadline:g} s) passed"] = None
        warnings += [_NOT_ALL_READ] * (None in self._incomplete)
        warnings += [Notice(code="truncated", message=message) for message in self._limits]
        if result.status == "ok" and self._skipped_layout():
            message = (
                f"layout mode takes at most {settings.layout_max_pages} pages, so the light"
                " reader was used; ask for fewer with --pages, or raise --layout-max-pages"
            )
            warnings.append(Notice(code="layout_skipped", message=message))
        for index in self._incomplete:
            if index is not None:
                child = self._children[index]
                self._children[index] = replace(child, warnings=(*child.warnings, _NOT_ALL_READ))
        cached = self._all_cached and not self.root.runs
        return replace(
            result,
            engine=None if cached else result.engine,
            cached=cached,
            text=assembly.text(),
            truncated=assembly.is_cut or bool(self._limits),
            pages=placed.pages,
            warnings=tuple(warnings),
            children=tuple(self._children),
        )

    def _skipped_layout(self) -> bool:
        asked = ranges.count(self.root.wanted, self.root.page_count or 0)
        too_many = asked > self.context.settings.layout_max_pages
        return self.context.request.layout and self.root.format == "pdf" and too_many

    def _expect(
        self, progress: Progress, index: int | None, ancestors: tuple[str | None, ...]
    ) -> None:
        """Put a file's children ahead of all that wait, and let go of its text."""
        settings, details = self.context.settings, progress.details or Details()
        progress.spool.close()
        if details.more_children and self.context.runner.waiting.ran_out:
            self._limits["some files are left: their names take too much memory"] = None
            self._mark_incomplete(index)
        elif details.more_children:
            self._meet_child_limit(index)
        too_deep = not plan.descends(len(ancestors) - 1, settings) and settings.depth
        if too_deep and _warns_of_children(progress):
            self._limits[f"files nested deeper than --depth ({settings.depth}) are left"] = None
            self._mark_incomplete(index, itself=False)
        holder = _Holder(progress, index, ancestors, len(details.children) + 1)
        self._pending.extendleft(_Node(child, holder) for child in reversed(details.children))
        details.children = []
        self._release(holder)
        # Those at the far end can no longer be among the first `max_children`.
        while len(self._children) + len(self._pending) > settings.max_children:
            self._meet_child_limit(self._pending[-1].holder.index)
            self.context.runner.waiting.release([self._pending.pop().attachment])

    def _meet_child_limit(self, holder: int | None) -> None:
        most = self.context.settings.max_children
        self._limits[f"the files after the first {most:,} are left; raise --max-children"] = None
        self._mark_incomplete(holder)

    def _mark_incomplete(self, index: int | None, *, itself: bool = True) -> None:
        if itself:
            self._incomplete.add(index)
        while index is not None:
            self._incomplete.add(index := self._children[index].parent)

    def _release(self, holder: _Holder) -> None:
        holder.waiting -= 1
        if not holder.waiting:
            holder.progress.close()
            self._open.discard(holder.progress)

    def _read_children(self, assembly: Assembly) -> None:
        report = self.context.request.on_progress
        while self._pending:
            self.context.runner.deadline.check_wanted()
            head = self._pending[0]
            if assembly.is_cut or self._is_out_of_room(assembly) or self._is_late(head):
                for holder in {node.holder.index for node in self._pending}:
                    self._mark_incomplete(holder)
                return
            self._start_more(assembly)
            if head.progress is None or (head.reading and not head.reading.done()):
                self._running = wait(self._running, None, FIRST_COMPLETED).not_done
                continue
            self._place(self._pending.popleft(), assembly)
            if report:
                report("files", len(self._children), len(self._children) + len(self._pending))

    def _is_out_of_room(self, assembly: Assembly) -> bool:
        if full := self._held > _ROOM_FOR_CHILDREN + 2 * assembly.length:
            left = len(self._pending)
            self._limits[f"{left:,} files are left: too much is said of those before"] = None
        return full

    def _is_late(self, head: _Node) -> bool:
        if self.context.runner.deadline.left:
            return False
        if head.reading:
            wait([head.reading])
        if head.progress and head.progress.verdict.outcome != "timeout":
            return False
        seconds, left = self.context.settings.deadline, len(self._pending)
        self._limits[f"{left:,} files were left when --deadline ({seconds:g} s) passed"] = None
        return True

    def _start_more(self, assembly: Assembly) -> None:
        cores, settings = self.context.cores, self.context.settings
        pages_ahead = 0
        for place, node in enumerate(islice(self._pending, _AHEAD_A_CORE * cores.count)):
            if node.progress:
                pages_ahead += len(node.progress.pages)
                continue
            if pages_ahead > _MOST_PAGES_AHEAD:
                return
            child, holder = node.attachment, node.holder
            progress = Progress(ranges.ALL, max(assembly.room, 0))
            if verdict := plan.child_verdict(child, holder.ancestors):
                node.progress, progress.verdict = progress, verdict
                continue
            borrowed = bool(self._own_core and not self._own_core.done())
            if borrowed and not cores.borrow():
                return
            spool = holder.progress.child_spool
            file = File(
                document=Spooled(spool, child.offset or 0, child.size) if spool else None,
                sha256=child.sha256 or "",
                name=child.name,
                depth=len(holder.ancestors),
                max_children=settings.max_children - len(self._children) - place - 1,
            )
            self._open.add(progress)
            node.progress = progress
            node.reading = cores.threads.submit(self._read_child, file, progress, borrowed)
            self._running.add(node.reading)
            self._own_core = self._own_core if borrowed else node.reading

    def _read_child(self, file: File, progress: Progress, borrowed: bool) -> None:
        try:
            Reading(self.context, file, progress).run()
        finally:
            if borrowed:
                self.context.cores.give_back()

    def _place(self, node: _Node, assembly: Assembly) -> None:
        attachment, holder, progress = node.attachment, node.holder, node.progress
        assert progress
        if node.reading:
            node.reading.result()
            self._running.discard(node.reading)
        self._all_cached &= not progress.runs
        if attachment.name:
            assembly.add_name(attachment.name)
        ended = _with_verdict(Result(status="ok"), progress)
        if ended.status == "unreadable":
            progress.page_count, progress.remarks = None, []
        placed = assembly.add(progress)
        child = Child(
            name=attachment.name,
            parent=holder.index,
            size=attachment.size,
            sha256=attachment.sha256,
            format=ended.format,
            status=ended.status,
            reason=ended.reason,
            message=ended.message,
            start=placed.start,
            end=placed.end,
            page_count=ended.page_count,
            pages=placed.pages,
            metadata=ended.metadata,
            active=ended.active,
            warnings=placed.warnings,
            attempts=ended.attempts,
        )
        self._children.append(child)
        self._held += _weight(child)
        self.context.runner.waiting.release([attachment])
        if placed.is_cut and not assembly.is_cut:
            self._limits["the reader of a file in it stopped before the end"] = None
        if (child.status != "ok" and (attachment.size or attachment.reason)) or _warns_of_children(
            progress
        ):
            self._mark_incomplete(holder.index)
        self._release(holder)
        self._expect(progress, len(self._children) - 1, (*holder.ancestors, attachment.sha256))


def _warns_of_children(progress: Progress) -> bool:
    on_pages = (remark for page in progress.pages.values() for remark in page.remarks)
    return any(code == "embedded_files" for code, _ in (*progress.remarks, *on_pages))


def _weight(child: Child) -> int:
    """Roughly the bytes that it takes beyond those of a plain one."""
    texts = (
        *(child.name or "", child.message or "", *child.metadata.values()),
        *(page.label or "" for page in child.pages),
        *(item.detail for item in child.active),
        *(notice.message for notice in child.warnings),
    )
    listed = sum(len(notice.pages) for notice in child.warnings)
    items = len(child.pages) + len(child.active) + len(child.warnings)
    return text_weight(texts) + 8 * listed + 150 * items


def _with_verdict(result: Result, progress: Progress) -> Result:
    outcome = progress.verdict.outcome
    status: Status = "ok" if outcome == "ok" else "failed" if outcome in FAILURES else "unreadable"
    details = progress.details or progress.refused_details or Details()
    return replace(
        result,
        status=status,
        reason=None if status == "ok" else outcome,
        message=None if status == "ok" else progress.verdict.message,
        format=progress.format,
        page_count=progress.page_count,
        attempts=tuple(progress.attempts),
        metadata=details.metadata,
        active=tuple(progress.active),
        _locked=progress.locked,
    )
