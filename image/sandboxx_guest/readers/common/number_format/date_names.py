"""The names of months and weekdays in a format's language, from Unicode's CLDR through Babel."""

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# By the number of letters in the code, from "mmm" on.
_WIDTHS = {3: "abbreviated", 5: "narrow"}
_ENGLISH_LENGTHS = {3: 3, 5: 1}
# Where Python's table of Windows locales and CLDR differ.
_CLDR_NAMES = {"sr_SP": "sr_Latn", "cb_IQ": "ckb"}


@lru_cache(maxsize=64)
def _locale(language: str) -> "Locale | None":
    """None for English and for what is unknown, which so never pay for Babel's import."""
    if language.partition("_")[0] in ("", "en"):
        return None
    from babel import Locale, UnknownLocaleError

    for name in (_CLDR_NAMES.get(language, language), language.partition("_")[0]):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return None


def months(language: str, letters: int, with_day: bool) -> list[str]:
    """After a day's number, Slavic and other languages inflect the month: "luty", "5 lutego"."""
    if not (locale := _locale(language)):
        return [name[: _ENGLISH_LENGTHS.get(letters)] for name in _MONTHS.split()]
    width = _WIDTHS.get(letters, "wide")
    names = locale.months["stand-alone"][width]
    inflected = locale.months["format"][width]
    # Some inflect by a preposition, as in "de gener", which a format spells out itself.
    if with_day and width == "wide" and inflected[1].count(" ") == names[1].count(" "):
        names = inflected
    return [names[month].rstrip(".") for month in range(1, 13)]


def weekdays(language: str, *, short: bool) -> list[str]:
    """From Monday on."""
    if not (locale := _locale(language)):
        return [name[: 3 if short else None] for name in _WEEKDAYS.split()]
    names = locale.days["stand-alone"]["abbreviated" if short else "wide"]
    return [names[day].rstrip(".") for day in range(7)]
