"""The syntax of spreadsheet number formats (ECMA-376 part 1, 18.8.30 and 18.8.31)."""

import re
from dataclasses import dataclass, field
from locale import windows_locale
from typing import NamedTuple

_ACCOUNTING = '_({0}* #,##0{1}_);_({0}* (#,##0{1});_({0}* "-"??_);_(@_)'

# A file names these by number only. Those that follow the viewer's locale are given as US English
# has them; 27 to 36 and 50 to 58 are East Asian, 59 to 81 Thai.
BUILT_IN = {
    **dict.fromkeys((1, 59), "0"),
    **dict.fromkeys((2, 60), "0.00"),
    **dict.fromkeys((3, 61), "#,##0"),
    **dict.fromkeys((4, 62), "#,##0.00"),
    **dict.fromkeys((5, 6), "$#,##0_);($#,##0)"),
    **dict.fromkeys((7, 8), "$#,##0.00_);($#,##0.00)"),
    **dict.fromkeys((9, 67), "0%"),
    **dict.fromkeys((10, 68), "0.00%"),
    11: "0.00E+00",
    **dict.fromkeys((12, 69), "# ?/?"),
    **dict.fromkeys((13, 70), "# ??/??"),
    14: "m/d/yyyy",
    **dict.fromkeys((15, 72), "d-mmm-yy"),
    **dict.fromkeys((16, 73), "d-mmm"),
    **dict.fromkeys((17, 74), "mmm-yy"),
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    **dict.fromkeys((20, 32, 75), "h:mm"),
    **dict.fromkeys((21, 33, 76), "h:mm:ss"),
    22: "m/d/yyyy h:mm",
    **dict.fromkeys((*range(27, 32), *range(34, 37), *range(50, 59)), "yyyy/m/d"),
    **dict.fromkeys((37, 38), "#,##0_);(#,##0)"),
    **dict.fromkeys((39, 40), "#,##0.00_);(#,##0.00)"),
    41: _ACCOUNTING.format("", ""),
    42: _ACCOUNTING.format("$", ""),
    43: _ACCOUNTING.format("", ".00"),
    44: _ACCOUNTING.format("$", ".00"),
    **dict.fromkeys((45, 78), "mm:ss"),
    **dict.fromkeys((46, 79), "[h]:mm:ss"),
    **dict.fromkeys((47, 80), "mm:ss.0"),
    48: "##0.0E+0",
    49: "@",
    **dict.fromkeys((71, 81), "d/m/yyyy"),
    77: "d/m/yyyy h:mm",
}

_WINDOWS_ID = re.compile("[0-9a-f]{1,8}")
_TOKEN = re.compile(
    r"""
      "(?P<quoted>[^"]*)"? | \\(?P<escaped>.) | (?P<space>_.) | (?P<ignored>\*.|b[12])
    | \[(?P<condition>(?:<=|>=|<>|[<>=])\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*\]
    | \[\$(?P<locale>[^]]*)\]
    | (?P<date>\[(?:h+|m+|s+)\] | am/pm | a/p | 上午/下午 | a{3,} | y+ | m+ | d+ | h+ | s+ | bb+)
    | \[dbnum(?P<numerals>[1-4])\] | (?P<colour>\[[^]]*\])
    | (?P<general>general|g/標準|g/通用格式|g/표준)
    | (?P<exponent>e[-+]) | (?P<era>g+|e+)
    | (?P<digit>[0\#?]) | (?P<sign>[.,%/@;]) | (?P<literal>.)
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL | re.ASCII,
)


class Token(NamedTuple):
    kind: str  # "literal", "digit", "date", "era", "exponent", "general", or one of . , % / @
    text: str


@dataclass
class Section:
    """One of the up to four parts of a format, between semicolons."""

    tokens: list[Token] = field(default_factory=list)
    condition: tuple[str, float] | None = None
    locale: str = ""  # in lower case: a hexadecimal Windows id, or a tag such as "de-de"
    numerals: int = 0  # which East Asian ones, as in [DBNum2]

    @property
    def language(self) -> str:
        """The locale as in "pt_BR"; empty if there is none."""
        if not _WINDOWS_ID.fullmatch(self.locale):
            return re.split("-x-|,", self.locale)[0].replace("-", "_")
        code = int(self.locale[-4:], 16)
        # The low ten bits are the language, and 1 above them is its usual country.
        return windows_locale.get(code) or windows_locale.get(code & 0x3FF | 0x400, "")

    @property
    def calendar(self) -> int:
        """Windows' number for it. It stands before the locale's id, or after a tag and a comma."""
        digits = self.locale[:-4] if "," not in self.locale else self.locale.partition(",")[2]
        return int(digits[-2:], 16) & 0x1F if _WINDOWS_ID.fullmatch(digits) else 0

    def has(self, kind: str) -> bool:
        return any(token.kind == kind for token in self.tokens)


def parse(code: str) -> list[Section]:
    sections = [Section()]
    for match in _TOKEN.finditer(code):
        kind = match.lastgroup or ""
        text, section = match[kind], sections[-1]
        if kind == "sign" and text == ";":
            sections.append(Section())
        elif kind == "sign":
            section.tokens.append(Token(text, text))
        elif kind in ("quoted", "escaped"):
            section.tokens.append(Token("literal", text))
        elif kind == "space":
            section.tokens.append(Token("literal", " "))
        elif kind == "condition":
            limit = text.lstrip("<>=")
            section.condition = text.removesuffix(limit), float(limit)
        elif kind == "locale":
            currency, _, locale = text.partition("-")
            section.tokens += [Token("literal", currency)] if currency else []
            section.locale = locale.lower()
        elif kind == "numerals":
            section.numerals = int(text)
        elif kind not in ("ignored", "colour"):
            section.tokens.append(Token(kind, text))
    return sections
