"""Debian 12 has Python 3.11.2, whose possessive repeat of a group keeps part of a failed round.

An atomic group means the same there, and is matched rightly: write `(?>ab)*+` for `(?:ab)*+`.
"""

import re

from support.commands import PROJECT


def possessive_groups(source):
    """Where each starts."""
    opened = []
    for found in re.finditer(r"\\.|(\()|(\))((?:[*+?]|\{[\d,]+\})\+)?", source):
        if found[1]:
            opened.append(found.start())
        elif found[2] and opened:
            start = opened.pop()
            if found[3]:
                yield start


def test_a_group_that_is_repeated_possessively_is_atomic():
    files = [*PROJECT.glob("runner/**/*.py"), *PROJECT.glob("image/sandboxx_guest/**/*.py")]
    groups = [
        (file.name, source[at : at + 30])
        for file, source in ((file, file.read_text()) for file in files)
        for at in possessive_groups(source)
    ]
    assert groups
    assert [group for group in groups if not group[1].startswith("(?>")] == []
