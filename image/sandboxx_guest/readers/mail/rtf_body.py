"""Outlook's compressed RTF, which often only wraps the HTML or the text ([MS-OXRTFEX])."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from compressed_rtf import decompress  # type: ignore[import-untyped]

from sandboxx_guest.readers.mail import letter
from sandboxx_guest.readers.plain.decoding import charset_of_code_page, decoded

_TOKEN = re.compile(
    rb"\\([a-z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL
)
_NO_CONTENT = {b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext", b"listtext"}
_SIGNS = {
    b"par": "\n",
    b"line": "\n",
    b"tab": "\t",
    b"lquote": "‘",
    b"rquote": "’",
    b"ldblquote": "“",
    b"rdblquote": "”",
    b"bullet": "•",
    b"endash": "–",
    b"emdash": "—",
    b"~": "\xa0",
    b"_": "-",
    b"\n": "\n",
    b"\r": "\n",
}
# The code page of each \fcharset.
_FONT_CODE_PAGES = {
    128: 932,
    129: 949,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
}
_UTF_16 = 1200


class _Group(NamedTuple):
    code_page: int
    is_skipped: bool = False
    is_only_rtf: bool = False  # between \htmlrtf and \htmlrtf0
    fallback_length: int = 1  # of what follows each \u


def _runs(rtf: bytes) -> Iterator[tuple[int, bytes]]:
    """The bytes of the HTML, with their code pages."""
    stated = re.search(rb"\\ansicpg(\d{1,5})", rtf[:200])
    default = int(stated[1]) if stated else 1252
    fonts = {
        int(font): _FONT_CODE_PAGES.get(int(charset), default)
        for font, charset in re.findall(rb"\\f(\d{1,9})[^{};]{0,80}?\\fcharset(\d{1,3})", rtf)
    }
    group, outer, to_skip = _Group(default), list[_Group](), 0
    for token in _TOKEN.finditer(rtf):
        word, digits, code, symbol, brace, text = token.groups()
        code_page, number = group.code_page, int(digits or 1)
        if brace == b"{":
            outer.append(group)
        elif brace:
            group, to_skip = outer.pop() if outer else group, 0
        elif symbol == b"*" or word in _NO_CONTENT:
            is_tag = rtf.startswith(rb"\htmltag", token.end())
            group = _Group(default) if is_tag else group._replace(is_skipped=True)
        elif word == b"htmlrtf":
            group = group._replace(is_only_rtf=bool(number))
        elif word == b"f":
            group = group._replace(code_page=fonts.get(number, default))
        elif word == b"uc":
            group = group._replace(fallback_length=max(number, 0))
        elif group.is_skipped or group.is_only_rtf:
            continue
        elif word == b"u":
            to_skip = group.fallback_length
            yield _UTF_16, (number & 0xFFFF).to_bytes(2, "little")
        elif sign := _SIGNS.get(word or symbol):
            yield _UTF_16, sign.encode("utf-16-le")
        elif not word and symbol != b"-":
            data = bytes.fromhex(code.decode()) if code else text or symbol
            yield code_page, data[to_skip:]
            to_skip = max(to_skip - len(data), 0)


def _html(rtf: bytes) -> str:
    runs = ((code_page, data) for code_page, data in _runs(rtf) if data)
    return "".join(
        decoded(b"".join(data for _, data in same), charset_of_code_page(code_page))
        for code_page, same in groupby(runs, lambda run: run[0])
    )


def unpack(packed: bytes, plain: str) -> letter.Body:
    """`plain` is the same body as text, if the mail has that too."""
    rtf = decompress(packed).rstrip(b"\0")
    if rb"\fromhtml" in rtf[:200]:
        return letter.Html(_html(rtf))
    return plain if plain and rb"\fromtext" in rtf[:200] else letter.Rtf(rtf)
