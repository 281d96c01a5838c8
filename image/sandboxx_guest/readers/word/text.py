"""What docx, doc and rtf share: symbol fonts, fields that store no result, and table cells."""

import re
from collections.abc import Callable, Iterable

from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import ONLY_PICTURES

# The Adobe Symbol encoding, from 0x20 and from 0xA0.
_SYMBOL = dict(
    enumerate(
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
        "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        0x20,
    )
) | dict(
    enumerate(
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
        "◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
        0xA0,
    )
)
# The Wingdings that stand in running text: what AutoCorrect inserts, boxes, ticks and bullets.
_WINGDINGS = dict(
    zip(
        b" (*JKLlnoqrv\x9f\xa7\xa8\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xf0\xf3\xfb\xfc\xfd\xfe",
        " ☎✉☺😐☹●■□❑❒❖•▪☐➢←→↑↓←→⇨⇔✗✓☒☑",
        strict=True,
    )
)
_WINGDINGS |= dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x80))
_WINGDINGS |= {0x78: "☒", 0xDC: "➲", 0xE9: "↑", 0xEA: "↓", 0xEF: "⇦"}
_WINGDINGS_2 = dict(zip(b" OPQRST\x97\xa3", " ✗✓☒☑☒☒•☐", strict=True))
_WINGDINGS_2 |= dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x69))
SYMBOL_FONTS = {
    name: table | {0xF000 + code: text for code, text in table.items()}
    for name, table in {
        "symbol": _SYMBOL,
        "wingdings": _WINGDINGS,
        "wingdings 2": _WINGDINGS_2,
    }.items()
}

_RUBY = re.compile(r"\\o(?:\s*\\a\w)*\s*\(\s*\\s\s*\\(?:up|do)\s*\d+\s*\((.*?)\)[,;](.*)\)")
_SWITCH = re.compile(r'\\\*\s*(?:"[^"]*"|\S+)|\\[a-zA-Z]+\s*-?\d*')
MAX_CODE = 1024


def symbol(font: str, code: int) -> str:
    """A character of a symbol font. One with no known equal stays in the private use area."""
    if 0xD800 <= code < 0xE000 or not 0 < code <= 0x10FFFF:
        return "\ufffd"
    return SYMBOL_FONTS.get(font.lower(), {}).get(code, chr(code))


def checkbox(checked: bool) -> str:
    return "☒" if checked else "☐"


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
