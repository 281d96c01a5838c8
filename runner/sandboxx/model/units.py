"""Sizes, durations and counts as people type them. Each parser raises ValueError with a hint."""

import re

_QUANTITY = re.compile(r"(\d+(?:_\d+)*(?:\.\d+)?|\.\d+)\s*([a-z]*)", re.ASCII)
_SIZE_UNITS = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("", 1024), ("i", 1024), ("ib", 1024), ("b", 1000))
}
_TIME_UNITS = {"": 1, "s": 1, "ms": 0.001, "m": 60, "min": 60, "h": 3600}


def _quantity(value: object, units: dict[str, int] | dict[str, float], hint: str) -> float:
    match = _QUANTITY.fullmatch(str(value).strip().lower())
    if not match or match[2] not in units or len(match[1]) > 30:
        raise ValueError(f"expected {hint}")
    return float(match[1]) * units[match[2]]


def size(value: object) -> int:
    """`512m` and `1GiB` are binary, `1.5 GB` is decimal, `1048576` is plain."""
    return round(_quantity(value, _SIZE_UNITS, "a size such as 512m, 1GiB or 1.5 GB"))


def seconds(value: object) -> float:
    return _quantity(value, _TIME_UNITS, "a time such as 30, 500ms or 2m")


def number(value: object) -> float:
    return _quantity(value, {"": 1}, "a number such as 1 or 0.5")


def count(value: object) -> int:
    found = _quantity(value, {"": 1}, "a whole number")
    if not found.is_integer():
        raise ValueError("expected a whole number")
    return int(found)


def switch(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("expected true or false")
    return word in ("true", "yes", "on", "1")


def show_size(amount: float) -> str:
    for unit, name in ((1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")):
        if amount >= unit:
            return f"{round(amount / unit, 1):g} {name}"
    return f"{amount:g} bytes"
