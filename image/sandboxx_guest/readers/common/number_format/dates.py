"""Format sections that show a serial number as a date, a time or a duration."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from sandboxx_guest.readers.common.number_format import codes
from sandboxx_guest.readers.common.number_format.codes import Section, Token

EPOCHS = {False: date(1899, 12, 30).toordinal(), True: date(1904, 1, 1).toordinal()}

# Months, and days from Monday, by the low byte of a Windows locale id.
_NAMES = {
    "09": (
        "January February March April May June July August September October November December",
        "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    ),
    "07": (
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
    ),
    "0a": (
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "lunes martes miércoles jueves viernes sábado domingo",
    ),
    "0c": (
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
    ),
    "10": (
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre"
        " dicembre",
        "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    ),
    "13": (
        "januari februari maart april mei juni juli augustus september oktober november december",
        "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    ),
    "16": (
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo",
    ),
}
_FRENCH_MONTHS = "janv févr mars avr mai juin juil août sept oct nov déc"
_LANGUAGES = {"de": "07", "es": "0a", "fr": "0c", "it": "10", "nl": "13", "pt": "16"}
_LANGUAGES |= {"ja": "11", "zh": "04", "ko": "12"}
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
_SECONDS = {"h": 3600, "m": 60, "s": 1}


class _Moment(NamedTuple):
    year: int
    month: int
    day: int
    weekday: int
    seconds: int  # since the epoch
    ticks: int  # the fraction of a second, in the section's precision


_Piece = Callable[[_Moment], str]


def compile_date(section: Section, date1904: bool) -> Callable[[float], str]:
    """What shows a serial number. It raises ValueError or OverflowError outside years 1 to 9999."""
    if section.locale in _SYSTEM:
        section = codes.parse(_SYSTEM[section.locale])[0]
    tokens = _resolve(section.tokens)
    half_days = any("/" in text for kind, text in tokens if kind == "date")
    language = _LANGUAGES.get(section.locale[:2]) or section.locale[-2:].zfill(2)
    precision = max((len(text) for kind, text in tokens if kind == "ticks"), default=0)
    pieces = [_piece(token, language, half_days, precision) for token in tokens]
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


def _piece(token: Token, language: str, half_days: bool, precision: int) -> _Piece:
    kind, text = token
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
        offset, digits = 543 * (text[0] == "b"), 4 if len(text) > 2 else 2  # b is the Buddhist year
        return lambda at: str(at.year + offset).zfill(4)[-digits:]
    if len(text) <= 2 and text[0] == "m":
        return lambda at: str(at.month).zfill(width)
    if len(text) <= 2:
        return lambda at: str(at.day).zfill(width)
    names = _names(text, language)
    if text[0] == "m":
        return lambda at: names[at.month - 1]
    return lambda at: names[at.weekday]


def _names(code: str, language: str) -> list[str]:
    short = len(code) == 3
    if code[0] == "a" or (code[0] == "d" and language in ("04", "11", "12")):
        if language == "04":
            return [("" if short else "星期") + day for day in "一二三四五六日"]
        days, suffix = (
            ("월화수목금토일", "요일") if language == "12" else ("月火水木金土日", "曜日")
        )
        return [day + ("" if short else suffix) for day in days]
    if code == "mmm" and language == "0c":
        return _FRENCH_MONTHS.split()
    months, weekdays = _NAMES.get(language, _NAMES["09"])
    length = 1 if code == "mmmmm" else 3 if short else None
    if code == "ddd" and language in ("07", "13"):
        length = 2
    names = [name[:length] for name in (months if code[0] == "m" else weekdays).split()]
    return ["mrt" if name == "maa" else name for name in names]  # the Dutch March


def _era(at: _Moment, code: str, language: str) -> str:
    """The Japanese era (g) and its year (e), which elsewhere is the plain year."""
    for start, names in _ERAS if language == "11" else ():
        if at[:3] >= start:
            if code[0] == "g":
                return names[min(len(code), 3) - 1]
            return str(at.year - start[0] + 1).zfill(min(len(code), 2))
    return "" if code[0] == "g" else str(at.year)
