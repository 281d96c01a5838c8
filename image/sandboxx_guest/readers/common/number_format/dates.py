"""Format sections that show a serial number as a date, a time or a duration."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import NamedTuple

from sandboxx_guest.readers.common.number_format import codes, date_names, east_asian
from sandboxx_guest.readers.common.number_format.codes import Section, Token

EPOCHS = {False: date(1899, 12, 30).toordinal(), True: date(1904, 1, 1).toordinal()}

_ERAS = (
    ((2019, 5, 1), ("R", "令", "令和")),
    ((1989, 1, 8), ("H", "平", "平成")),
    ((1926, 12, 25), ("S", "昭", "昭和")),
    ((1912, 7, 30), ("T", "大", "大正")),
    ((1868, 1, 1), ("M", "明", "明治")),
)
# These ask for the viewer's long date or time, whatever follows them.
_SYSTEM = {
    **dict.fromkeys(("f800", "x-sysdate"), "dddd, mmmm d, yyyy"),
    **dict.fromkeys(("f400", "x-systime"), "h:mm:ss AM/PM"),
}
_BUDDHIST_CALENDAR = 7
_SECONDS = {"h": 3600, "m": 60, "s": 1}


class _Moment(NamedTuple):
    year: int
    month: int
    day: int
    weekday: int
    seconds: int  # since the epoch
    ticks: int  # the fraction of a second, in the section's precision


class _Context(NamedTuple):
    """What the rest of a section decides about one of its fields."""

    section: Section
    half_days: bool
    with_day: bool
    precision: int


_Piece = Callable[[_Moment], str]


def serial_of(iso: str, date1904: bool) -> float:
    """Strict files and Excel 2003 XML hold dates and times in ISO 8601."""
    if ":" in iso[:4]:
        days, clock = 0, time.fromisoformat(iso)
    else:
        moment = datetime.fromisoformat(iso)
        days, clock = moment.toordinal() - EPOCHS[date1904], moment.time()
        if not date1904 and 0 < days <= 60:  # before the February 29 that the 1900 system counts
            days -= 1
    seconds = clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
    return days + seconds / 86400


def compile_date(section: Section, date1904: bool) -> Callable[[float], str]:
    """What shows a serial number. It raises ValueError or OverflowError outside years 1 to 9999."""
    if section.locale in _SYSTEM:
        section = codes.parse(_SYSTEM[section.locale])[0]
    tokens = _resolve(section.tokens)
    half_days = any("/" in text for kind, text in tokens if kind == "date")
    with_day = any(kind == "date" and text in ("d", "dd") for kind, text in tokens)
    precision = max((len(text) for kind, text in tokens if kind == "ticks"), default=0)
    context = _Context(section, half_days, with_day, precision)
    pieces = [_in_numerals(_piece(token, context), token, section) for token in tokens]
    dated = any(kind == "era" or (kind == "date" and text[0] in "ymdb") for kind, text in tokens)
    per_second, epoch = 10**precision, EPOCHS[date1904]

    def show(value: float) -> str:
        if value < 0 and (date1904 or not dated):
            return "-" + show(-value)
        seconds, ticks = divmod(int((value * 86400 * per_second + 0.5001) // 1), per_second)
        days = seconds // 86400 if dated else 0
        day = date.fromordinal(epoch + days)
        if dated and not date1904 and 0 <= days <= 60:
            # The 1900 system starts on January 0 and counts a February 29 that never was.
            month = 1 + (days > 31)
            moment = _Moment(1900, month, days - 31 * (month - 1), day.weekday(), seconds, ticks)
        else:
            moment = _Moment(day.year, day.month, day.day, day.weekday(), seconds, ticks)
        return "".join([piece(moment) for piece in pieces])

    return show


def _resolve(tokens: list[Token]) -> list[Token]:
    """Tell minutes from months, and fractions of a second from other zeros."""
    fields = [at for at, token in enumerate(tokens) if token.kind == "date"]
    letters = "".join(tokens[at].text.lstrip("[")[0].lower() for at in fields)
    minutes = {fields[match.start()] for match in re.finditer("(?<=h)m|m(?=s)", letters)}
    resolved: list[Token] = []
    for at, (kind, text) in enumerate(tokens):
        if at in minutes and text.lower() in ("m", "mm"):
            resolved.append(Token("minute", text))
        elif kind == "digit" and resolved and resolved[-1].kind == "ticks":
            resolved[-1] = Token("ticks", "0" * min(len(resolved[-1].text) + 1, 6))
        elif kind == "digit" and resolved and resolved[-1].kind in (".", ","):
            resolved.append(Token("ticks", "0"))
        else:
            lower = kind in ("date", "era") and "/" not in text
            resolved.append(Token(kind, text.lower() if lower else text))
    return resolved


def _in_numerals(piece: _Piece, token: Token, section: Section) -> _Piece:
    if not section.numerals or token.kind not in ("date", "minute", "era"):
        return piece
    numerals = east_asian.Numerals(section.language, section.numerals)
    return lambda at: numerals.date_field(piece(at), is_year=token.text[0] in "yb")


def _piece(token: Token, context: _Context) -> _Piece:
    kind, text = token
    section, half_days, with_day, precision = context
    language = section.language
    width = min(len(text), 2)
    if kind == "minute":
        return lambda at: str(at.seconds // 60 % 60).zfill(width)
    if kind == "ticks":
        return lambda at: str(at.ticks).zfill(precision)[: len(text)]
    if kind == "era":
        return lambda at: _era(at, text, language)
    if kind != "date":
        return lambda at: text
    if "/" in text:
        halves = (text.upper() if len(text) > 3 else text).split("/")
        return lambda at: halves[at.seconds // 43200 % 2]
    if text[0] == "[":
        return lambda at: str(at.seconds // _SECONDS[text[1]]).zfill(len(text) - 2)
    if text[0] == "h" and half_days:
        return lambda at: str(at.seconds // 3600 % 12 or 12).zfill(width)
    if text[0] == "h":
        return lambda at: str(at.seconds // 3600 % 24).zfill(width)
    if text[0] == "s":
        return lambda at: str(at.seconds % 60).zfill(width)
    if text[0] in "yb":
        offset = 543 * (text[0] == "b" or section.calendar == _BUDDHIST_CALENDAR)
        digits = 4 if len(text) > 2 else 2
        return lambda at: str(at.year + offset).zfill(4)[-digits:]
    if len(text) <= 2 and text[0] == "m":
        return lambda at: str(at.month).zfill(width)
    if len(text) <= 2:
        return lambda at: str(at.day).zfill(width)
    if text[0] == "m":
        months = date_names.months(language, min(len(text), 6), with_day)
        return lambda at: months[at.month - 1]
    # "aaa" is the East Asian code for the weekday.
    weekdays = date_names.weekdays(language or "ja" * (text[0] == "a"), short=len(text) == 3)
    return lambda at: weekdays[at.weekday]


def _era(at: _Moment, code: str, language: str) -> str:
    """The Japanese era (g) and its year (e), which elsewhere is Taiwan's or the plain year."""
    if language.lower() == "zh_tw" and at.year > 1911:
        return str(at.year - 1911) if code[0] == "e" else "中華民國" if len(code) > 2 else "民國"
    for start, names in _ERAS if language.startswith("ja") else ():
        if at[:3] >= start:
            if code[0] == "g":
                return names[min(len(code), 3) - 1]
            return str(at.year - start[0] + 1).zfill(min(len(code), 2))
    return "" if code[0] == "g" else str(at.year)
