"""From the order in which a line is seen to the order in which it is read.

This undoes the Unicode bidirectional algorithm (UAX #9) for text without explicit embeddings.
"""

import re
import unicodedata

# One letter for each piece of a line: L and R for the two directions, D for a digit, S for what may
# stand inside a number, T for what may end one, ( and ) for brackets, and a dot for the rest.
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "T"}
# Among Arabic letters, signs such as % and - do not cling to digits (rules W2, W4 and W5).
_ARABIC_KINDS = {**_KINDS, "ES": ".", "ET": "."}
_BRACKETS = {**dict.fromkeys("([{", "("), **dict.fromkeys(")]}", ")")}

_LEFT_TO_RIGHT_RUN = re.compile(
    r"L(?>[^R()]*[LD]T?|[^R()]{0,3}\([^R()]+\))*+"  # words, with their numbers and brackets
    r"|T?D(?:S?D)*T?"
)
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")
_INSIDE_OUT = re.compile(r"(?:^|\s)[)\]}]\w|\w[(\[{](?:$|[\s.,])")
_MIRROR = str.maketrans("()[]{}", ")(][}{")


def logical_order(pieces: list[str]) -> str:
    """Join a line's pieces, given from left to right. Each is in logical order within itself."""
    classes = [unicodedata.bidirectional(piece[0]) for piece in pieces]
    table = _ARABIC_KINDS if "AL" in classes else _KINDS
    kinds = "".join(
        _BRACKETS.get(piece) or table.get(name, ".")
        for piece, name in zip(pieces, classes, strict=True)
    )
    if _reads_right_to_left(kinds):
        return _from_the_right(pieces, kinds)
    for run in reversed(list(_RIGHT_TO_LEFT_RUN.finditer(kinds))):
        pieces[run.start() : run.end()] = [_from_the_right(pieces[run.start() : run.end()], run[0])]
    return "".join(pieces)


def _reads_right_to_left(kinds: str) -> bool:
    """Whether both ends of the line do, or else most of its letters."""
    letters = re.sub("[^LR]", "", kinds)
    if letters[:1] == letters[-1:] == "R":
        return True
    return letters.count("R") >= letters.count("L")


def _from_the_right(pieces: list[str], kinds: str) -> str:
    for run in reversed(list(_LEFT_TO_RIGHT_RUN.finditer(kinds))):
        pieces[run.start() : run.end()] = ["".join(pieces[run.start() : run.end()])]
    text = "".join(reversed(pieces))
    # Most writers record the bracket that is meant, but some the mirror image that is drawn.
    if _INSIDE_OUT.search(text):
        return "".join(p.translate(_MIRROR) if p in _BRACKETS else p for p in reversed(pieces))
    return text
