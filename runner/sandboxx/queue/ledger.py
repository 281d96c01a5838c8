"""A batch's jobs in flight: which to send, which are lost, and when to give one up.

Messages may come twice, late or never. A document leaves the ledger with its first result, and
what comes after that is dropped.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from sandboxx.files.source import Listed
from sandboxx.model.result import Result
from sandboxx.queue.messages import Note, Piece

LEASE_SECONDS = 10  # of silence, after which a job's worker counts as lost
MOST_LOSSES = 3
_LONGEST_NOTE = 2 << 30
MOST_WAITING = 16  # for a worker; so the window grows with the workers, and no further

State = Literal["unsent", "queued", "running"]


@dataclass
class Entry:
    number: int
    source: Listed
    delivery: int = 0
    state: State = "unsent"
    since: float = 0
    losses: int = 0
    pieces: bytearray = field(default_factory=bytearray)  # of a long note, so far


class Ledger:
    def __init__(self, most: int) -> None:
        self.now = 0.0  # seconds that the batch has spent listening
        self._most = most
        self._numbers = itertools.count(1)
        self._entries: dict[int, Entry] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def _in(self, *states: State) -> list[Entry]:
        return [entry for entry in self._entries.values() if entry.state in states]

    def has_room(self) -> bool:
        return len(self) < self._most and len(self._in("unsent", "queued")) < MOST_WAITING

    def add(self, source: Listed) -> None:
        number = next(self._numbers)
        self._entries[number] = Entry(number, source)

    def to_send(self) -> Iterator[Entry]:
        """Jobs on their last try go one at a time: one may only have shared a killer's worker."""
        for entry in self._in("unsent"):
            if entry.losses == MOST_LOSSES - 1 and any(
                other.losses == entry.losses for other in self._in("queued", "running")
            ):
                continue
            entry.delivery += 1
            entry.pieces.clear()
            entry.state, entry.since = "queued", self.now
            yield entry

    def hear(self, note: Note) -> Iterator[tuple[Listed, Result]]:
        if not (entry := self._entries.get(note.number)):
            return
        if note.result:
            yield self._entries.pop(entry.number).source, note.result
        elif note.delivery == entry.delivery and entry.state != "unsent":
            if note.kind == "running":
                entry.state, entry.since = "running", self.now
            elif note.kind == "returned" or entry.state == "queued":
                entry.state = "unsent"

    def collect(self, note: Note, piece: Piece) -> bytearray | None:
        """The long note, once its last piece has come. With one missing, the job goes silent."""
        entry = self._entries.get(note.number)
        if not entry or (note.delivery, piece.offset) != (entry.delivery, len(entry.pieces)):
            return None
        if piece.offset + len(piece.data) > min(piece.total, _LONGEST_NOTE):
            return None
        entry.pieces += piece.data
        return entry.pieces if len(entry.pieces) == piece.total else None

    def review(self, *, queue_is_empty: bool) -> Iterator[tuple[Listed, Result]]:
        """Take back the jobs that have gone silent."""
        for entry in self._in("queued", "running"):
            if entry.state == "queued" and not queue_is_empty:
                entry.since = self.now
            if self.now - entry.since < LEASE_SECONDS:
                continue
            entry.losses += entry.state == "running"
            entry.state = "unsent"
            if entry.losses == MOST_LOSSES:
                message = f"{MOST_LOSSES} workers were lost while they read it"
                failure = Result(status="failed", reason="crash", message=message)
                yield self._entries.pop(entry.number).source, failure

    def forget_deliveries(self) -> None:
        """The broker may have lost any job or note, and no document is to blame."""
        for entry in self._entries.values():
            entry.state = "unsent"

    def empty(self) -> Iterator[Listed]:
        entries, self._entries = self._entries, {}
        return (entry.source for entry in entries.values())
