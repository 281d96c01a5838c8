"""What docx, doc and rtf share: symbol fonts, fields that store no result, and table cells."""

import re
from collections.abc import Callable, Iterable

from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import ONLY_PICTURES
from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS, checkbox, symbol

__all__ = ["SYMBOL_FONTS", "checkbox", "symbol"]

_RUBY = re.compile(r"\\o(?:\s*\\a\w)*\s*\(\s*\\s\s*\\(?:up|do)\s*\d+\s*\((.*?)\)[,;](.*)\)")
_SWITCH = re.compile(r'\\\*\s*(?:"[^"]*"|\S+)|\\[a-zA-Z]+\s*-?\d*')
MAX_CODE = 1024


def ruby(base: str, reading: str) -> str:
    return f"{base} ({reading})" if reading else base


def field_text(code: str) -> str:
    """What Word shows for the fields that it draws from their code alone."""
    name, _, rest = code[:MAX_CODE].strip().partition(" ")
    match name.upper():
        case "MACROBUTTON" | "GOTOBUTTON":
            return rest.lstrip().partition(" ")[2]
        case "SYMBOL" if found := re.match(r'\s*(0x[\da-fA-F]+|\d+)(?:.*\\f\s*"([^"]*))?', rest):
            return symbol(found[2] or "", int(found[1], 16 if "x" in found[1] else 10))
        case "EQ":
            found = _RUBY.search(rest)
            return ruby(found[2], found[1]) if found else _SWITCH.sub("", rest).strip()
    return ""


def cell_text(lines: Iterable[str]) -> str:
    """A cell has no tabs or newlines, so a nested table's cells follow one another."""
    return " ".join(lines).replace("\t", " ").replace("\n", " ")


def write_page(out: Output, lines: Iterable[str], has_pictures: Callable[[], bool]) -> None:
    """Write a flowing text as its one page. `lines` is to be lazy, so that a probe is quick."""
    for number in out.pages(1):
        with out.page(number):
            has_text = False
            for line in lines:
                has_text = has_text or bool(line.strip())
                out.write(line + "\n")
            if not has_text and has_pictures():
                out.warn("no_text_layer", ONLY_PICTURES)
