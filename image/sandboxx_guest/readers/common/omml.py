"""Office equations (ECMA-376 part 1, 22.1) as one line of text: `x=(-b±√(b^2-4ac))/(2a)`."""

import re
from itertools import accumulate

from sandboxx_guest.containers.markup import Element

_SILENT = {"del", "moveFrom", "instrText", "Fallback"}
_SCRIPTS = {"sub": "_", "sup": "^"}
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_BRACKETS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
# These end in a term that what follows would seem to be part of.
_OPEN_ENDED = {"sSub", "sSup", "sSubSup", "rad", "limLow", "limUpp", "func", "nary"}
_WRAPPERS = {"box", "borderBox", "phant", "ins", "moveTo"}


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _setting(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{_name(element)}Pr/{{*}}{name}")
    return default if found is None else "".join(found.attrib.values())


def grouped(text: str) -> str:
    """In brackets, unless it is one number, one name or in brackets already."""
    text = text.strip()
    if len(text) < 2 or text.isalpha() or _NUMBER.fullmatch(text):
        return text
    depths = accumulate(_BRACKETS.get(letter, 0) for letter in text[:-1])
    return text if text[-1] in ")]}" and all(depths) else f"({text})"


def _kind(element: Element) -> str:
    """The element's name, or that of the one thing that it wraps."""
    name = _name(element)
    inner = [child for child in element if not _name(child).endswith("Pr")]
    return _kind(inner[0]) if len(inner) == 1 and (name in _WRAPPERS or name == "e") else name


def _in_a_row(terms: list[tuple[str, str]]) -> str:
    """Terms side by side, each with its kind, kept apart where they would run together."""
    pieces, previous = [""], ""
    for at, (kind, text) in enumerate(terms):
        before = pieces[-1][-1:]
        after = terms[at + 1][1][0] if at + 1 < len(terms) else ""
        if kind == "f":
            is_mixed_number = before.isdecimal() and text.replace("/", "").isdecimal()
            follows = before.isalnum() or before in (")", "]", "/")
            if (follows and not is_mixed_number) or after.isalnum() or after in ("(", "√", "!"):
                text = f"({text})"
        digits_meet = before.isdecimal() and text[0].isdecimal() and not kind == previous == "r"
        if digits_meet or (previous in _OPEN_ENDED and before.isalnum() and text[0].isalnum()):
            pieces.append(" ")
        pieces.append(text)
        previous = kind
    return "".join(pieces)


def equation_text(element: Element) -> str:
    """The text of an m:oMath or m:oMathPara, or of anything inside one."""
    name = _name(element)
    if name == "t":
        return element.text or ""
    if name in _SILENT or name.endswith("Pr"):
        return ""
    children = [(_name(child), equation_text(child)) for child in element]
    parts = dict(children)
    texts = [text for tag, text in children if not tag.endswith("Pr")]
    base = parts.get("e", "")
    scripts = "".join(
        sign + grouped(parts[tag]) for tag, sign in _SCRIPTS.items() if parts.get(tag)
    )
    match name:
        case "f":
            bar = "¦" if _setting(element, "type", "") == "noBar" else "/"
            return bar.join(map(grouped, texts))
        case "sSub" | "sSup" | "sSubSup":
            return grouped(base) + scripts
        case "sPre":
            return f"{scripts} {grouped(base)}".lstrip()
        case "nary":
            return f"{_setting(element, 'chr', '∫')}{scripts} {base}"
        case "rad":
            return f"√({parts['deg']}&{base})" if parts.get("deg") else "√" + grouped(base)
        case "d":
            inside = _setting(element, "sepChr", "|").join(texts)
            return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")
        case "limLow" | "limUpp":
            return ("_" if name == "limLow" else "^").join(map(grouped, texts))
        case "acc":
            return grouped(base) + _setting(element, "chr", "\u0302")
        case "bar":
            return grouped(base) + ("\u0305" if _setting(element, "pos", "") == "top" else "\u0332")
        case "func" | "mr" | "oMathPara":
            return " ".join(texts)
        case "m" | "eqArr":
            return "; ".join(texts)
    pairs = zip(element, children, strict=True)
    return _in_a_row([(_kind(child), text) for child, (_, text) in pairs if text])
