"""Fonts that have pictures and Greek at the codes of letters, and check boxes."""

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


def symbol(font: str, code: int) -> str:
    """A character of a symbol font. One with no known equal stays in the private use area."""
    if 0xD800 <= code < 0xE000 or not 0 < code <= 0x10FFFF:
        return "\ufffd"
    return SYMBOL_FONTS.get(font.lower(), {}).get(code, chr(code))


def checkbox(checked: bool) -> str:
    return "☒" if checked else "☐"
