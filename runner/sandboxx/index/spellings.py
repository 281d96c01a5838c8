"""Words whose punctuation is part of them: C++, C#, mail addresses and hyphenated words.

Their letters are terms like any other. A file's spellings are stored beside its terms, and narrow
down what those find. What `of` returns is part of the stored format.
"""

import re
import unicodedata

from sandboxx.index import words

# The last three are a musical sharp, a curly apostrophe and an en dash.
_KEPT = {sign: sign for sign in "+#@.-_%'\n"} | dict(zip("‐‒−♯’–", "---#'-", strict=True))
_FOLDED = words.Folded(_KEPT, other=",")
_LETTER = rf"[^ ,\n+#@.\-_%'{words.UNSPACED}{words.REST_OF_LETTER}]"
_WORD = rf"(?<!{_LETTER}){_LETTER}++"
_HYPHENATED = re.compile(rf"({_WORD})-\n?(?=({_LETTER}+))")
_WITH_SYMBOL = re.compile(rf"{_WORD}(?:\+\+|#(?![a-z#])|\+(?!{_LETTER}))")
_LABEL = rf"{_LETTER}++(?>-++{_LETTER}++)*+"
# It takes in a word with no domain too, or each letter of a long one would start another try.
_ADDRESS = re.compile(rf"({_LETTER}(?>{_LETTER}|[.\-_%+'])*+)(@{_LABEL}(?>\.{_LABEL})++)?")
_SIGNS = re.compile("[-+#@‐‑‒–−♯＋＃＠－﹣]")
_INNER_HYPHEN = re.compile(r"(?<=\w)[-‐‑‒–−－](?=\w)")
_BETWEEN_DIGITS = re.compile(rf"\d{_INNER_HYPHEN.pattern}\d")
_JOINED_TO_IT = re.compile(rf"(?:[^\W{words.UNSPACED}]|[-‐‑‒–−－]\n?|[+#@.%'’♯＋＃＠])*")
_LONGEST = 320  # an address's limit


def of(text: str) -> set[str]:
    """Such as "c++" and "ann@example.com". Of a hyphenated word, each two neighbouring parts."""
    if not _SIGNS.search(text):
        return set()
    folded = text.translate(_FOLDED)
    found: set[str] = set()
    if "-" in folded:
        found.update(map("-".join, _HYPHENATED.findall(folded)))
    if "+" in folded or "#" in folded:
        found.update(_WITH_SYMBOL.findall(folded))
    if "@" in folded:
        found.update(name + domain for name, domain in _ADDRESS.findall(folded) if domain)
    return {unicodedata.normalize("NFC", word) for word in found if len(word) <= _LONGEST}


def of_name(name: str) -> set[str]:
    """A file's ending is no part of an address before it."""
    return of(name) | of(name.rpartition(".")[0])


def around(text: str, start: int, end: int) -> set[str]:
    """Those that a stretch of the text is part of."""
    before = _JOINED_TO_IT.match(text[max(start - _LONGEST, 0) : start][::-1])
    after = _JOINED_TO_IT.match(text, end, end + _LONGEST)
    assert before and after
    return of(text[start - before.end() : after.end()])


def without_hyphens(typed: str) -> str | None:
    """The other way to write e-mail. An address, a date and a range of numbers have none."""
    if "@" in typed or _BETWEEN_DIGITS.search(typed):
        return None
    joined = _INNER_HYPHEN.sub("", typed)
    return None if joined == typed else joined
