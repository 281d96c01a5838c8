"""Office equations (ECMA-376 part 1, 22.1) as one line of text: `x=(-b±√(b^2-4ac))/2a`."""

from sandboxx_guest.containers.markup import Element

_SILENT = {"del", "moveFrom", "instrText", "Fallback"}
_SCRIPTS = {"sub": "_", "sup": "^"}


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _setting(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{_name(element)}Pr/{{*}}{name}")
    return default if found is None else "".join(found.attrib.values())


def _grouped(text: str) -> str:
    return text if len(text) < 2 or text.isalnum() else f"({text})"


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
        sign + _grouped(parts[tag]) for tag, sign in _SCRIPTS.items() if parts.get(tag)
    )
    match name:
        case "f":
            bar = "¦" if _setting(element, "type", "") == "noBar" else "/"
            return bar.join(map(_grouped, texts))
        case "sSub" | "sSup" | "sSubSup":
            return base + scripts
        case "sPre":
            return scripts + base
        case "nary":
            return f"{_setting(element, 'chr', '∫')}{scripts} {base}"
        case "rad":
            return f"√({parts['deg']}&{base})" if parts.get("deg") else "√" + _grouped(base)
        case "d":
            inside = _setting(element, "sepChr", "|").join(texts)
            return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")
        case "limLow" | "limUpp":
            return ("_" if name == "limLow" else "^").join(map(_grouped, texts))
        case "acc":
            return base + _setting(element, "chr", "\u0302")
        case "func" | "mr" | "oMathPara":
            return " ".join(texts)
        case "m" | "eqArr":
            return "; ".join(texts)
    return "".join(texts)
