"""Format sections that show a number: fixed, scientific, as a fraction, or General."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from sandboxx_guest.readers.common.number_format.codes import Token

Show = Callable[[float], str]

_PADDING = {"0": "0", "?": " ", "#": ""}
_EXACT = Context(prec=2000, rounding=ROUND_HALF_UP)
# Sheets round the decimal 2.675 up, though its double lies just below the half.
_NUDGE = 1 + 2**-51
# Over a section's shape: whole part, what separates it, numerator, denominator.
_FRACTION = re.compile(r"(?:(0[0,]*)([^0/]+))?(0+) */ *(0+|9[09]*)")


def general(value: float) -> str:
    """All 15 digits that a sheet keeps, however narrow the column: a cut number is a lost one."""
    text = f"{value + 0.0:.15G}"
    if "E-0" in text:
        return f"{Decimal(text):f}"
    return text


def compile_number(tokens: list[Token]) -> Show:
    """What shows a value that is not negative."""
    kinds = [token.kind for token in tokens]
    if "general" in kinds or "@" in kinds:
        at = kinds.index("general" if "general" in kinds else "@")
        before, after = _text(tokens[:at]), _text(tokens[at + 1 :])
        return lambda value: before + general(value) + after
    if "digit" not in kinds:
        text = _text(tokens)
        return lambda value: text
    if "exponent" in kinds:
        return _scientific(tokens, kinds.index("exponent"))
    if "/" in kinds and (match := _FRACTION.search("".join(map(_shape, tokens)))):
        return _fraction(tokens, match)
    return _fixed(tokens)


def _text(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens)


def _shape(token: Token) -> str:
    if token.kind == "digit":
        return "0"
    if token.kind in (",", "/"):
        return token.kind
    return "9" if token.text in tuple("123456789") else " " if token.text == " " else "x"


def _rounded(value: float, places: int) -> str:
    if places < 14 and value < 10 ** (14 - places):
        return f"{value * _NUDGE:.{places}f}"
    return f"{Decimal(f'{value:.15g}').quantize(Decimal(f'1e-{places}'), context=_EXACT):f}"


def _whole(tokens: list[Token]) -> Callable[[str], str]:
    """What puts digits into these placeholders from the right; the first takes all that is left."""
    places = [at for at, token in enumerate(tokens) if token.kind == "digit"]
    if not places:
        text = _text(tokens)
        return lambda digits: text + digits
    before, after = _text(tokens[: places[0]]), _text(tokens[places[-1] + 1 :])
    inner = tokens[places[0] : places[-1] + 1]
    grouped = any(token.kind == "," for token in inner)
    inner = [token for token in inner if token.kind != ","]
    pattern = _text(inner)

    if re.fullmatch("#*0*", pattern) and len(inner) == len(places):  # nearly every format
        width = pattern.count("0")
        if not grouped:
            return lambda digits: before + digits.zfill(width) + after
        if width == 1:
            return lambda digits: f"{before}{int(digits or 0):,}{after}"

    def fill(digits: str) -> str:
        pieces = []
        place = 0
        for token in [Token("digit", "#")] * (len(digits) - len(places)) + inner:
            if token.kind != "digit":
                pieces.append(token.text)
                continue
            place += 1
            left = max(len(digits), len(places)) - place  # how many digits follow this one
            digit = digits[-1 - left] if left < len(digits) else _PADDING[token.text]
            pieces.append(digit)
            if grouped and digit.isdigit() and left and left % 3 == 0:
                pieces.append(",")
        return before + "".join(pieces) + after

    return fill


def _decimals(tokens: list[Token]) -> Callable[[str], str]:
    """What puts digits into the placeholders after the point, from the left."""
    places = [token for token in tokens if token.kind == "digit"]
    if tokens[: len(places)] == [Token("digit", "0")] * len(places):
        after = _text(tokens[len(places) :])
        return lambda digits: digits + after

    def fill(digits: str) -> str:
        rest = iter(digits.rstrip("0"))
        return "".join(
            next(rest, _PADDING[text]) if kind == "digit" else text for kind, text in tokens
        )

    return fill


def _split_at_point(tokens: list[Token]) -> tuple[list[Token], str, list[Token]]:
    for at, token in enumerate(tokens):
        if token.kind == ".":
            return tokens[:at], ".", [after for after in tokens[at + 1 :] if after.kind != ","]
    return tokens, "", []


def _count(tokens: list[Token], kind: str = "digit") -> int:
    return sum(token.kind == kind for token in tokens)


def _fixed(tokens: list[Token]) -> Show:
    # A comma after a digit, unless another digit comes next, divides by a thousand.
    shape = "".join(map(_shape, tokens))
    scaling = {at for run in re.finditer("(?<=0),++(?!0)", shape) for at in range(*run.span())}
    factor, divisor = 100.0 ** _count(tokens, "%"), 1000.0 ** len(scaling)
    left, point, right = _split_at_point([t for at, t in enumerate(tokens) if at not in scaling])
    whole, decimals, places = _whole(left), _decimals(right), _count(right)

    def show(value: float) -> str:
        before, _, after = _rounded(value * factor / divisor, places).partition(".")
        return whole(before.lstrip("0")) + point + decimals(after)

    # Nearly every format is one that Python has too, with some text around it.
    marks = "".join(text if kind in ("digit", ",", ".") else "x" for kind, text in tokens)
    if places >= 14 or not (usual := re.fullmatch(r"(x*)(#,##)?0(?:\.0+)?(x*)", marks)):
        return show
    prefix, suffix = _text(tokens[: usual.end(1)]), _text(tokens[usual.start(3) :])
    spec, limit = f"{',' if usual[2] else ''}.{places}f", 10.0 ** (14 - places)

    def show_usual(value: float) -> str:
        scaled = value * factor
        return f"{prefix}{scaled * _NUDGE:{spec}}{suffix}" if scaled < limit else show(value)

    return show_usual


def _scientific(tokens: list[Token], at: int) -> Show:
    left, point, right = _split_at_point(tokens[:at])
    whole, decimals, places = _whole(left), _decimals(right), _count(right)
    letter, plus = tokens[at].text[0], tokens[at].text[1].strip("-")
    exponent = _whole(tokens[at + 1 :])
    step = _count(left)  # with several digits before the point, the exponent is a multiple

    def show(value: float) -> str:
        exact = Decimal(f"{value:.15g}")
        magnitude = exact.adjusted()
        power = 0 if not value else magnitude // step * step if step else magnitude + 1
        digits = _rounded(float(exact.scaleb(-power)), places)
        if float(digits) >= 10**step:
            power += step or 1
            digits = _rounded(float(exact.scaleb(-power)), places)
        before, _, after = digits.partition(".")
        mantissa = whole(before.lstrip("0")) + point + decimals(after)
        return mantissa + letter + ("-" if power < 0 else plus) + exponent(str(abs(power)))

    return show


def _fraction(tokens: list[Token], match: re.Match[str]) -> Show:
    before, after = _text(tokens[: match.start()]), _text(tokens[match.end() :])
    units, gap, top, bottom = (tokens[slice(*match.span(group))] for group in (1, 2, 3, 4))
    whole, numerator = _whole(units), _whole(top)
    given = int(re.sub("[#?]", "0", _text(bottom)))  # as in "?/16"; zero for placeholders
    largest = 10 ** min(len(bottom), 7) - 1

    def show(value: float) -> str:
        if given:
            above, below = int(_rounded(value * given, 0)), given
        else:
            above, below = Fraction(value).limit_denominator(largest).as_integer_ratio()
        if not units:
            return f"{before}{numerator(str(above))}/{below}{after}"
        count, above = divmod(above, below)
        if not above:
            return before + whole(str(count)) + after
        start = whole(str(count or ""))
        return f"{before}{start}{start and _text(gap)}{numerator(str(above))}/{below}{after}"

    return show
