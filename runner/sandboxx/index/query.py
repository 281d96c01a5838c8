"""What a person types, as phrases that a file must all hold."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sandboxx.index import words
from sandboxx.model.errors import ConfigError

MOST_TERMS = 256

_QUOTED = re.compile(r'(?<!\S)["“„][^"“”„]*["”“]\*?')
_PART = re.compile(rf"{_QUOTED.pattern}|\S+")


class Phrase(NamedTuple):
    """Rules in a row. A single word is a phrase too."""

    terms: str
    prefix: bool

    @property
    def needle(self) -> str:
        """What to look for in terms that have a blank before and after each."""
        return f" {self.terms}" if self.prefix else f" {self.terms} "


def _parts(arguments: Sequence[str]) -> Iterator[str]:
    loose = []
    for argument in arguments:
        if " " in argument.strip() and not _QUOTED.search(argument):  # the shell ate the quotes
            yield argument
        else:
            loose.append(argument)
    yield from _PART.findall(" ".join(loose))


def parse(arguments: Sequence[str]) -> list[Phrase]:
    phrases = [
        Phrase(terms, prefix=part.rstrip('"”“ ').endswith("*"))
        for part in _parts(arguments)
        if (terms := words.terms(part).removesuffix(f" {words.STOP}"))
    ]
    phrases = list(dict.fromkeys(phrases))
    if sum(phrase.terms.count(" ") + 1 for phrase in phrases) > MOST_TERMS:
        raise ConfigError(f"a search takes at most {MOST_TERMS} words; give fewer")
    return phrases


def expression(phrases: Sequence[Phrase]) -> str:
    """For FTS5. Rules hold no quotation mark, so nothing that was typed can become syntax."""
    return " AND ".join(f'"{phrase.terms}"{"*" * phrase.prefix}' for phrase in phrases)
