"""Hostile RTF."""

from generators.registry import TERMINAL_CODES, document


def _rtf(attack: str) -> bytes:
    start = r"{\rtf1\ansi\deff0{\fonttbl{\f0 Times;}}\pard BEFORE\par "
    return (start + attack + r"\pard AFTER\par}").encode()


@document("rtf-deep-groups.rtf")
def deep_groups() -> bytes:
    return _rtf("{" * 200_000 + r"MIDDLE\par" + "}" * 200_000)


@document("rtf-binary-length.rtf")
def binary_length() -> bytes:
    return _rtf(r"{\pict\bin2000000000 data}")


@document("rtf-terminal-codes.rtf")
def terminal_codes() -> bytes:
    return _rtf("".join(rf"\u{ord(letter)}?" for letter in TERMINAL_CODES) + r"\par")
