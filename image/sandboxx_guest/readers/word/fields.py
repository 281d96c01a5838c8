"""What a field's code says (ECMA-376 part 1, 17.16). The codes are the same in every format."""

import re

from sandboxx_guest.output.styling import lowered, raised
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.omml import grouped
from sandboxx_guest.readers.common.symbols import checkbox, symbol

MAX_CODE = 4096
CHECKBOX, DROP_DOWN, UNSET = 1, 2, 25  # in the form fields of doc and RTF

_MAX_DRAWN = 1024
_MAX_EQUATION_DEPTH = 16
_NAME = re.compile(r"[A-Za-z]*")
_ARGUMENT = re.compile(r'"([^"]*)"?|(\S+)')
_SYMBOL = re.compile(r'\s*(0x[\da-fA-F]{1,8}|[0-9]{1,10})(?:.*\\f\s*"([^"]*))?')
_RUBY = re.compile(r"\\o(?:\s*\\a\w)*\s*\(\s*\\s\s*\\(?:up|do)\s*\d+\s*\((.*?)\)[,;](.*)\)")
_SWITCH = re.compile(r'\\\*\s*(?:"[^"]*"|\S+)|\\[a-zA-Z]+\s*-?\d*')
_INNERMOST = re.compile(r"\\(f|r|s\s*\\(?:up|do)\s*\d*)\s*\(((?:[^()\\]|\([^()\\]*\))*)\)", re.I)
_EXTERNAL = {"INCLUDE", "INCLUDETEXT", "INCLUDEPICTURE", "IMPORT", "LINK", "DATABASE", "RD"}


def _split(code: str) -> tuple[str, str]:
    code = code.strip()[:MAX_CODE]
    name = found[0] if (found := _NAME.match(code)) else ""
    return name.upper(), code[len(name) :]


def ruby(base: str, reading: str) -> str:
    return f"{base} ({reading})" if reading else base


def form_value(kind: int, value: int, entries: list[str]) -> str:
    """A check box or a drop-down list keeps its value in its definition and has no result."""
    if kind == CHECKBOX:
        return checkbox(bool(value))
    return entries[value] if kind == DROP_DOWN and 0 <= value < len(entries) else ""


def _equation_part(found: re.Match[str]) -> str:
    switch, terms = found[1].lower(), re.split("[,;]", found[2], maxsplit=1)
    if switch == "f":
        return "/".join(map(grouped, terms))
    if switch == "r":
        return f"√({'&'.join(terms)})" if all(terms[:-1] or [""]) else "√" + grouped(terms[-1])
    return (raised if "up" in switch else lowered)(found[2])


def _equation(code: str) -> str:
    if found := _RUBY.search(code):
        return ruby(found[2], found[1])
    code = re.sub(r"(?i)(?<=\w)(?=\\f\s*\()", " ", code)
    for _ in range(_MAX_EQUATION_DEPTH):
        code = _INNERMOST.sub(_equation_part, code)
    return _SWITCH.sub("", code).strip()


def drawn_text(code: str) -> str:
    """What Word shows for the fields that it draws from their code alone."""
    name, rest = _split(code)
    rest = rest[:_MAX_DRAWN]
    match name:
        case "MACROBUTTON" | "GOTOBUTTON":
            return rest.lstrip().partition(" ")[2]
        case "SYMBOL" if found := _SYMBOL.match(rest):
            return symbol(found[2] or "", int(found[1], 16 if "x" in found[1] else 10))
        case "EQ":
            return _equation(rest)
    return ""


def address(target: str, place: str) -> str:
    """A link's target. One within the document has none, since the text has no bookmarks."""
    return f"{target}#{place}" if target and place else target


def link_target(code: str) -> str:
    name, rest = _split(code)
    if name != "HYPERLINK":
        return ""
    values: dict[str, str] = {}
    switch = ""
    for quoted, bare in _ARGUMENT.findall(rest):
        if len(bare) == 2 and bare[0] == "\\":
            switch = bare.lower() if bare[1] in "lLoOtT*" else ""
        else:
            values.setdefault(switch, (quoted or bare).replace("\\\\", "\\"))
            switch = ""
    return address(values.get("", ""), values.get("\\l", ""))


def report(code: str, out: Output) -> None:
    """Report a field that starts a program or fetches a file when it is updated."""
    name, rest = _split(code)
    if name in ("DDE", "DDEAUTO"):
        out.active("dde", name + rest)
    elif name in _EXTERNAL:
        out.active("external_reference", name + rest)
