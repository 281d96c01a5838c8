"""Text clean-up. Standard library only.

The host cleans all that it receives. The reader cleans too, so that its budget counts the same
characters as the host's limit.
"""

import re

MAX_TABS = 256

_INVISIBLE = re.compile("[\u00ad\u202a-\u202e\u2066-\u2069]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CONTROL_BYTES = bytes([*range(0x09), *range(0x0B, 0x20), 0x7F])
_SUSPECT_UTF8 = re.compile(rb"\xc2[\x80-\x9f\xad]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")
_TAB_RUN = "\t" * MAX_TABS
_BLANKS = re.compile("  +")
_MANY_TABS = re.compile(_TAB_RUN + "\t+")
_EMPTY_LINES = re.compile("\n\n\n+")


def _may_hold_controls(text: str) -> bool:
    """Searching bytes is many times faster than the expressions, and most text needs none."""
    encoded = text.encode("utf-8", "surrogatepass")
    if len(encoded.translate(None, _CONTROL_BYTES)) < len(encoded):
        return True
    return not text.isascii() and bool(_SUSPECT_UTF8.search(encoded))


def _squeeze(text: str) -> str:
    if _may_hold_controls(text):
        text = _CONTROL.sub(" ", _INVISIBLE.sub("", text))
        text = text.replace("\u2028", "\n").replace("\u2029", "\n")
    if " " in text:
        if "  " in text:
            text = _BLANKS.sub(" ", text)
        for edge in "\t\n":
            if edge in text:
                text = text.replace(" " + edge, edge).replace(edge + " ", edge)
    if "\t" in text:
        if _TAB_RUN in text:
            text = _MANY_TABS.sub(_TAB_RUN, text)
        if "\t\n" in text:
            *lines, last = text.split("\n")
            text = "\n".join([*(line.rstrip("\t") for line in lines), last])
    return _EMPTY_LINES.sub("\n\n", text) if "\n\n\n" in text else text


class Cleaner:
    """Cleans one page, piece by piece. Where the pieces are split makes no difference."""

    def __init__(self) -> None:
        self._held = ""
        self._started = False

    def feed(self, piece: str) -> str:
        """Return the next clean text. White space is held back until something follows it."""
        text = _squeeze(self._held + piece)
        if not self._started:
            text = text.lstrip(" \n")
        body = text.rstrip(" \t\n")
        self._held = text[len(body) :]
        self._started = self._started or bool(body)
        return body


def one_line(text: str) -> str:
    """Make a name or a message safe to show on one line of a terminal."""
    text = text.encode("utf-8", "backslashreplace").decode()
    return _BLANKS.sub(" ", _squeeze(text).replace("\n", " ").replace("\t", " ")).strip(" ")
