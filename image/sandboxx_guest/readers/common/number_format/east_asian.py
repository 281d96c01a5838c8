"""The Chinese, Japanese and Korean numerals that [DBNum1] to [DBNum4] ask for."""

import re

from sandboxx_guest.readers.common.number_format.codes import Token
from sandboxx_guest.readers.common.number_format.digits import Show, general

# Zero to nine; ten, a hundred and a thousand; then 10^4, 10^8 and 10^12.
_EVERYDAY = "〇一二三四五六七八九十百千"
_WIDE = "０１２３４５６７８９十百千"
_SIGNS = {
    "simplified": (_EVERYDAY + "万亿兆", "零壹贰叁肆伍陆柒捌玖拾佰仟万亿兆", _WIDE + "万亿兆"),
    "traditional": (_EVERYDAY + "萬億兆", "零壹貳參肆伍陸柒捌玖拾佰仟萬億兆", _WIDE + "萬億兆"),
    "ja": (_EVERYDAY + "万億兆", "〇壱弐参四伍六七八九拾百阡萬億兆", _WIDE + "万億兆"),
    "ko": (
        _EVERYDAY + "万億兆",
        "零壹貳參四伍六七八九拾百阡萬億兆",
        _WIDE + "万億兆",
        "영일이삼사오육칠팔구십백천만억조",
    ),
}
_TRADITIONAL = re.compile("zh_(tw|hk|mo|hant|cht)", re.IGNORECASE)


class Numerals:
    def __init__(self, language: str, style: int) -> None:
        chinese = "traditional" if _TRADITIONAL.match(language) else "simplified"
        script = language[:2] if language[:2] in _SIGNS else chinese
        self._signs = _SIGNS[script][min(style, len(_SIGNS[script])) - 1]
        self._digits = str.maketrans("0123456789", self._signs[:10])
        self._is_wide = style == 3
        self._spells_gaps = script == chinese and not self._is_wide  # 一百〇五, against 百五
        self._spells_one = not (script == "ja" and style != 2)  # 一百, against 百

    def _counted(self, digits: str) -> str:
        """A whole number with its units, as it is spoken."""
        if len(digits) > 16 or not digits.strip("0"):
            return digits.translate(self._digits)
        signs, text, gap = self._signs, "", False
        for at, digit in enumerate(digits):
            myriad, place = divmod(len(digits) - 1 - at, 4)
            if digit != "0":
                text += signs[0] * (gap and self._spells_gaps)
                text += signs[int(digit)] * (digit != "1" or not place or self._spells_one)
                text += signs[9 + place] * bool(place)
            gap = digit == "0"
            if myriad and not place and digits[max(at - 3, 0) : at + 1].strip("0"):
                text, gap = text + signs[12 + myriad], False
        return text

    def date_field(self, text: str, *, is_year: bool) -> str:
        """A year goes digit by digit, and the twelfth is 十二 with no one before it."""
        if not (text.isascii() and text.isdecimal()):
            return text
        if is_year or self._is_wide or len(text) != 2 or text[0] == "0":
            return text.translate(self._digits)
        return self._counted(text).removeprefix(self._signs[1])

    def applied(self, show: Show, tokens: list[Token]) -> Show:
        """General is spelled with units, and placeholders get one sign for each digit."""
        kinds = [token.kind for token in tokens]
        if "general" not in kinds:
            return lambda value: show(value).translate(self._digits)
        at = kinds.index("general")
        before, after = ("".join(t.text for t in side) for side in (tokens[:at], tokens[at + 1 :]))

        def spelled(value: float) -> str:
            whole, point, fraction = (text := general(value)).partition(".")
            if "E" in text or not whole.isdecimal():
                return before + text + after
            return before + self._counted(whole) + point + fraction.translate(self._digits) + after

        return spelled
