"""The scripts whose lines MuPDF gets wrong."""

import re

# Beyond the European alphabets, and no punctuation or symbol. This spares most pages the rest.
_FAR_CHARACTER = re.compile("[^\x00-\u05cf\u2000-\u2bff]")
# Those that put spaces between words: India's, Georgian, Ethiopic, Vietnamese, old Greek, Hangul.
_FAR_LETTER = "[\u0900-\u0dff\u10a0-\u137f\u1e00-\u1fff\uac00-\ud7a3]"
_LONGEST_WORD = 15  # on a page's average


def needs_glyphs(text: str) -> bool:
    if text.isascii() or not _FAR_CHARACTER.search(text):
        return False
    # MuPDF turns each word around, but leaves the words around a number in their visual order.
    if has_right_to_left(text):
        return True
    # After these letters it takes no gap for a space, and TeX, for one, draws nothing but gaps.
    spaces = re.findall(_FAR_LETTER + "( ?)", text)
    return spaces.count(" ") * _LONGEST_WORD < len(spaces)


def has_right_to_left(text: str) -> bool:
    return bool(re.search("[\u05d0-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]", text))
