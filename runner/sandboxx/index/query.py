"""What a person types, as phrases that a file must all hold."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sandboxx.index import spellings, words
from sandboxx.model.errors import ConfigError

MOST_TERMS = 256

_QUOTED = re.compile(r'(?<!\S)["“„][^"“”„]*["”“]\*?')
_PART = re.compile(rf"{_QUOTED.pattern}|\S+")


class Phrase(NamedTuple):
    """Terms in a row. A single word is a phrase too."""

    terms: str
    prefix: bool
    spellings: frozenset[str] = frozenset()  # that they must have there
    has_blank: bool = False

    @property
    def needle(self) -> str:
        """What to look for in terms that have a blank before and after each."""
        return f" {self.terms}" if self.prefix else f" {self.terms} "

    @property
    def expression(self) -> str:
        """For FTS5. Terms hold no quotation mark, so nothing that was typed can become syntax."""
        return f'"{self.terms}"{"*" * self.prefix}'

    def is_spelled_in(self, found: Collection[str]) -> bool:
        if self.prefix:
            return all(any(word.startswith(own) for word in found) for own in self.spellings)
        return self.spellings.issubset(found)


Wish = tuple[Phrase, ...]  # what was typed and, for a hyphenated word, the same as one word


def _parts(arguments: Sequence[str]) -> Iterator[str]:
    loose = []
    for argument in arguments:
        if " " in argument.strip() and not _QUOTED.search(argument):  # the shell ate the quotes
            yield argument
        else:
            loose.append(argument)
    yield from _PART.findall(" ".join(loose))


def _phrase(typed: str) -> Phrase:
    return Phrase(
        words.terms(typed).removesuffix(f" {words.STOP}"),
        prefix=typed.rstrip('"”“ ').endswith("*"),
        spellings=frozenset(spellings.of(typed)),
        has_blank=" " in typed.strip(),
    )


def parse(arguments: Sequence[str]) -> list[Wish]:
    wishes: dict[Wish, None] = {}
    for part in _parts(arguments):
        if (phrase := _phrase(part)).terms:
            joined = spellings.without_hyphens(part) if phrase.spellings else None
            wishes[(phrase, _phrase(joined)) if joined else (phrase,)] = None
    if sum(wish[0].terms.count(" ") + 1 for wish in wishes) > MOST_TERMS:
        raise ConfigError(f"a search takes at most {MOST_TERMS} words; give fewer")
    return list(wishes)


def expression(wishes: Sequence[Wish]) -> str:
    return " AND ".join(f"({' OR '.join(one.expression for one in wish)})" for wish in wishes)
