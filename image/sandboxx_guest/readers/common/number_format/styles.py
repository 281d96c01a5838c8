"""A cell's value as its sheet shows it. A format is compiled once, since sheets repeat it."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from sandboxx_guest.readers.common.number_format import codes as number_codes
from sandboxx_guest.readers.common.number_format.codes import Section
from sandboxx_guest.readers.common.number_format.dates import compile_date
from sandboxx_guest.readers.common.number_format.digits import Show, compile_number, general
from sandboxx_guest.readers.common.number_format.east_asian import Numerals
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look, RichText, shown

_MAX_CODE = 512  # Excel's own limit is 255
_MAX_FORMATTED = 4096  # a longer text stays as it is, or a row could hold gigabytes of copies
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
    "<>": operator.ne,
}


class NumberFormat:
    """`look` is that of the cell's font. What a format `hides`, as ";;;" does, is still given."""

    def __init__(self, code: str, date1904: bool, look: Look = PLAIN) -> None:
        self.number: Show = general
        self.is_date = False
        self._look = look
        self._around_text: list[str] = []
        sections = number_codes.parse(code if len(code) <= _MAX_CODE else "")[:4]
        self.hides = len(sections) > 1 and not any(section.tokens for section in sections)
        if code.lower() != "general" and any(section.tokens for section in sections):
            self._apply(sections, date1904)
        if look != PLAIN:
            number = self.number
            self.number = lambda value: shown(number(value), look)
        self.keeps_text = look == PLAIN and self._around_text in ([], ["", ""])

    def _apply(self, sections: list[Section], date1904: bool) -> None:
        if len(sections) == 4 or sections[-1].has("@"):
            tokens = sections.pop().tokens
            marked = "".join("\0" if kind in ("@", "general") else text for kind, text in tokens)
            self._around_text = marked.split("\0") if "\0" in marked else []
        if sections:
            self.is_date = _is_date(sections[0])
            self.number = _compile(sections, date1904)
        if self.is_date:  # the slowest to show, and the likeliest to recur
            self.number = lru_cache(maxsize=1 << 13)(self.number)

    def text(self, value: str) -> str:
        if self.keeps_text or not value:
            return value
        value = (
            value.in_cell(self._look) if isinstance(value, RichText) else shown(value, self._look)
        )
        if self._around_text and len(value) * (len(self._around_text) - 1) <= _MAX_FORMATTED:
            return value.join(self._around_text)
        return value


class Styles(dict[int, NumberFormat]):
    """How each cell style shows a value, by the style's index; General for an unknown one."""

    def __init__(
        self,
        ids: Iterable[int],
        codes: Mapping[int, str],
        date1904: bool,
        looks: Sequence[Look] = (),
    ) -> None:
        self.date1904 = date1904
        known = {**number_codes.BUILT_IN, **codes}
        self._codes = [known.get(format_id, "") for format_id in ids]
        self._looks = looks
        self._compiled: dict[tuple[str, Look], NumberFormat] = {}

    def __missing__(self, index: int) -> NumberFormat:
        code = self._codes[index] if 0 <= index < len(self._codes) else ""
        look = self._looks[index] if 0 <= index < len(self._looks) else PLAIN
        if (code, look) not in self._compiled:
            one_line = " ".join(code.replace("\t", " ").splitlines())
            self._compiled[code, look] = NumberFormat(one_line, self.date1904, look)
        return self.setdefault(index, self._compiled[code, look])


def _is_date(section: Section) -> bool:
    if section.has("general"):
        return False
    if not section.has("digit"):
        return section.has("date") or section.has("era")
    # Beside digits, a letter is a unit that a writer left unquoted, unless they belong to a time.
    shape = "".join(text for kind, text in section.tokens if kind != "literal" or text == ":")
    return any(time in shape.lower() for time in ("s.0", "s].0", "s,0", "h:0", "m:0"))


def _compile(sections: list[Section], date1904: bool) -> Show:
    # Unless they say otherwise, two sections are for "not negative; the rest", and three for
    # "positive; negative; the rest".
    usual: list[tuple[str, float] | None] = [None]
    if len(sections) > 1:
        usual = [(">=", 0), None] if len(sections) == 2 else [(">", 0), ("<", 0), None]
    conditions = [given.condition or other for given, other in zip(sections, usual, strict=True)]
    choices = []
    for section, condition in zip(sections, conditions, strict=True):
        sign, limit = condition or ("<=", math.inf)
        # A section that only negative numbers reach spells their sign itself.
        unsigned = limit < 0 if sign in ("<=", "=") else sign == "<" and limit <= 0
        unsigned |= not condition and len(sections) == 2 and conditions[0] in ((">", 0), (">=", 0))
        choices.append((_COMPARISONS[sign], limit, _section(section, unsigned, date1904)))

    def show(value: float) -> str:
        try:
            for holds, limit, render in choices:
                if holds(value, limit):
                    return render(value)
        except (ValueError, ArithmeticError):  # the sheet has "####" here; the number says more
            pass
        return general(value)

    return show


def _section(section: Section, unsigned: bool, date1904: bool) -> Show:
    if _is_date(section):
        moment = compile_date(section, date1904)
        return (lambda value: moment(abs(value))) if unsigned else moment
    try:
        number = compile_number(section.tokens)
        if section.numerals:
            number = Numerals(section.language, section.numerals).applied(number, section.tokens)
        zero = number(0.0)
    except (ValueError, ArithmeticError):  # hundreds of percent signs or commas
        return general

    def show(value: float) -> str:
        if value > 0:
            return number(value)
        text = number(abs(value))
        return text if unsigned or text == zero else "-" + text.lstrip()

    return show
