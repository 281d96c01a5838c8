"""Formatting that changes what text means, and so must show in plain text."""

import re

_SIGNS = "0123456789+-−–=()"
_RAISED = str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_NUMBERS = re.compile(r"[0-9+\-−–=(),\s]*")
_DIGIT = re.compile("[0-9]")


def _shifted(text: str, table: dict[int, int], sign: str) -> str:
    if not _DIGIT.search(text):  # the "st" of "1st" is best left as it is
        return text.translate(table) if text.strip() in ("+", "-", "−") else text
    if _NUMBERS.fullmatch(text):
        return text.translate(table)
    return _around(text, f"{sign}(", ")")


def _around(text: str, before: str, after: str) -> str:
    core = text.strip()
    return text.replace(core, before + core + after, 1) if core else text


def raised(text: str) -> str:
    """For a whole raised stretch: 10⁶, or 2^(n+1) where Unicode has no such letters."""
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def struck(text: str) -> str:
    """For a whole struck-out stretch: [-100-], as wdiff writes it."""
    return _around(text, "[-", "-]")
