"""Runs of formatted text as a paragraph's or a cell's content."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sandboxx_guest.output import styling
from sandboxx_guest.output.blocks import Content, Inline, Link


class Look(NamedTuple):
    """The formatting that changes what text means."""

    shift: int = 0  # 1 if raised, -1 if lowered
    struck: bool = False


PLAIN = Look()


class Run(NamedTuple):
    text: str
    look: Look = PLAIN
    target: str = ""  # of a link


def shown(text: str, look: Look) -> str:
    if look.shift:
        text = styling.raised(text) if look.shift > 0 else styling.lowered(text)
    return styling.struck(text) if look.struck else text


def text_of(runs: Iterable[Run]) -> str:
    """Editors split text into runs at will, so neighbours that look alike are one stretch."""
    pieces = []
    for struck, stretch in groupby((run for run in runs if run.text), attrgetter("look.struck")):
        text = "".join(
            shown("".join(run.text for run in alike), Look(shift))
            for shift, alike in groupby(stretch, attrgetter("look.shift"))
        )
        pieces.append(shown(text, Look(struck=struck)))
    return "".join(pieces)


def content_of(runs: Iterable[Run]) -> Content:
    parts: list[Inline] = []
    for target, linked in groupby((run for run in runs if run.text), attrgetter("target")):
        text = text_of(linked)
        if target and (core := text.strip()):
            before, _, after = text.partition(core)
            parts += (before, Link(core, target), after)
        else:
            parts.append(text)
    return parts if len(parts) > 1 else "".join(map(str, parts))


class RichText(str):
    """A cell's text as it shows in a plain font. A run with no look of its own has the cell's."""

    runs: Sequence[tuple[str, Look | None]]

    def __new__(cls, runs: Sequence[tuple[str, Look | None]]) -> "RichText":
        text = super().__new__(cls, text_of(Run(text, own or PLAIN) for text, own in runs))
        text.runs = runs
        return text

    def in_cell(self, look: Look) -> str:
        return text_of(Run(text, own or look) for text, own in self.runs)
