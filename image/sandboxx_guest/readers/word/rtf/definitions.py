"""The style sheet of an RTF file, and its list tables, for writers that store no numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from sandboxx_guest.readers.word import flow, roles
from sandboxx_guest.readers.word.lists import LEVELS, PLACEHOLDERS, STYLES, Level, Numbering
from sandboxx_guest.readers.word.rtf.tokens import Tokens

# It bounds memory. Tables of this size come from Word, which stores the numbers.
_MAX_TABLE = 1 << 20


@dataclass
class _Group:
    words: dict[bytes, int] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)
    groups: list["_Group"] = field(default_factory=list)

    def find(self, word: bytes) -> Iterator["_Group"]:
        return (group for group in self.groups if word in group.words)


def _parse(data: bytes) -> _Group:
    opened, substitute = [_Group()], 0
    for word, number, text in Tokens(data):
        group = opened[-1]
        if word == b"{":
            opened.append(_Group())
            group.groups.append(opened[-1])
        elif word == b"}":
            del opened[max(len(opened) - 1, 1) :]
        elif word == b"u":
            group.text.append(chr((number or 0) & 0xFFFF))
        elif word:
            group.words[word] = 1 if number is None else number
        else:
            group.text.append(text[substitute:].decode("cp1252", "replace"))
        substitute = word == b"u"
    return opened[0]


def _level(group: _Group) -> Level:
    text = flow.whole("".join(next(group.find(b"leveltext"), _Group()).text)) or "\0"
    return Level(
        pattern=text[1 : 1 + ord(text[0])].removesuffix(";").translate(PLACEHOLDERS),
        style=STYLES.get(group.words.get(b"levelnfc", 0), "decimal"),
        start=group.words.get(b"levelstartat", 1),
        legal=bool(group.words.get(b"levellegal")),
        restart_after=0 if group.words.get(b"levelnorestart") else LEVELS,
    )


class Lists:
    def __init__(self) -> None:
        self._definitions: dict[int | None, dict[int, Level]] = {}
        self.numberings: dict[int | None, Numbering] = {}

    def add(self, table: bytes) -> None:
        """Take in the content of a \\listtable or a \\listoverridetable."""
        root = _parse(table[:_MAX_TABLE])
        for group in root.find(b"list"):
            levels = zip(range(LEVELS), map(_level, group.find(b"listlevel")), strict=False)
            self._definitions[group.words.get(b"listid")] = dict(levels)
        for group in root.find(b"listoverride"):
            self.numberings[group.words.get(b"ls")] = self._numbering(group)

    def _numbering(self, group: _Group) -> Numbering:
        identifier = group.words.get(b"listid")
        levels, restarts = dict(self._definitions.get(identifier, {})), set()
        for depth, override in zip(range(LEVELS), group.find(b"lfolevel"), strict=False):
            for level in override.find(b"listlevel"):
                levels[depth] = _level(level)
            if b"listoverridestartat" in override.words and depth in levels:
                start = override.words.get(b"levelstartat", levels[depth].start)
                levels[depth] = replace(levels[depth], start=start)
                restarts.add(depth)
        return Numbering(identifier, levels, restarts)


class Styles(dict[int, roles.Role]):
    """Each paragraph style's role. Text repeats all else that its style says."""

    def __init__(self, sheet: bytes = b"") -> None:
        self._sheet = sheet

    @cached_property
    def _styles(self) -> dict[int | None, _Group]:
        groups = _parse(self._sheet[:_MAX_TABLE]).groups
        return {group.words[b"s"]: group for group in groups if b"s" in group.words}

    def __missing__(self, number: int) -> roles.Role:
        lineage: list[tuple[str, int | None]] = []
        style = self._styles.get(number)
        while style and len(lineage) < roles.MAX_ANCESTORS:
            name = "".join(style.text).partition(";")[0]
            lineage.append((name, style.words.get(b"outlinelevel")))
            style = self._styles.get(style.words.get(b"sbasedon"))
        return self.setdefault(number, roles.of_style(lineage))
