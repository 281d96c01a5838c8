"""Tell the formats that are text from one another, and from binary junk."""

import re

_HEAD = 1 << 16

ODF_KINDS = {
    b"text": "odt",
    b"spreadsheet": "ods",
    b"presentation": "odp",
    b"graphics": "odg",
    b"drawing": "odg",
}
ODF_TYPE = rb"application/vnd\.oasis\.opendocument\.([a-z]+)"
ODF_BODY = rb"<[\w-]+:body>\s*<[\w-]+:([a-z]+)"

# The line that starts a mail in an mbox: a sender and a time, or less than that before a header.
FROM_LINE = (
    rb"From (?:[^\n]{0,200}? \w{3},? +(?:\w{3} +\d\d?|\d\d? \w{3} \d{4}) \d\d?:\d\d[^\n]{0,60}\n"
    rb"|\S{0,200} ?\r?\n(?=[\w-]{1,60}: ))"
)

_CONTROLS = bytes((*range(8), *range(14, 27), *range(28, 32)))
_HEADERS = rb"(?>[!-9;-~]++[ \t]*+:[^\n]*+\n?(?>[ \t][^\n]*+\n?)*+)++"
_ONLY_IN_MAIL = {b"received", b"message-id", b"mime-version", b"return-path", b"delivered-to"}
_ALSO_IN_MEMOS = {b"from", b"to", b"cc", b"subject", b"date", b"content-type"}

_PROLOG = rb"(?s)(?>\s++|<\?.*?>|<!--.*?-->|<!(?i:doctype)(?>[^>\[]++|\[.*?\](?=\s*>))*+>)*+"
_PAGE_TAGS = rb"html|head|body|frameset"
_FRAGMENT_TAGS = (
    rb"a|b|i|u|p|br|hr|h[1-6]|div|span|table|tr|ul|ol|dl|pre|font|center|img|form|iframe|meta|link"
    rb"|base|title|style|script|main|section|article|header|nav|blockquote|strong|em"
)


def text_format(data: bytes, hint: str) -> str | None:
    """None if it is no text."""
    head = _as_ascii(data[:_HEAD])
    if has_controls(head.rstrip(b"\0\x1a") or head):
        return None
    return mail_format(data, hint) or _markup_format(data, head, hint) or _plain_format(head, hint)


def has_controls(sample: bytes) -> bool:
    """More than the stray ones that texts have. Random bytes have one in ten."""
    return 50 * (len(sample) - len(sample.translate(None, _CONTROLS))) > len(sample)


def _as_ascii(head: bytes) -> bytes:
    """The start of a text, such that patterns in ASCII find their match."""
    if head.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        return head.decode("utf-32", "replace").encode()
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        # Nearly any two bytes are a character, but junk soon has half a surrogate pair.
        text = head.decode("utf-16", "replace")
        return head if "\ufffd" in text[:-1] else text.encode()
    if re.match(rb"\0?(?:[\t\n\r -\xff]\0){8}", head):
        return head.decode("utf-16-le" if head[0] else "utf-16-be", "replace").encode()
    return head.removeprefix(b"\xef\xbb\xbf")


def mail_format(data: bytes, hint: str = "") -> str | None:
    head = data[:_HEAD].removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith(b"From ") and re.match(FROM_LINE, head):
        second = re.compile(b"\n" + FROM_LINE).search(data, data.find(b"From "))
        return "mbox" if second else "eml"
    if not (found := re.match(_HEADERS, head)):
        return None
    block = found[0].lower()
    names = set(re.findall(rb"(?m)^([\w-]+)[ \t]*:", block))
    sure, likely = len(names & _ONLY_IN_MAIL), len(names & _ALSO_IN_MEMOS)
    has_address = re.search(rb"(?m)^(?:from|to|cc|received):[^\n]*(?:\n[ \t][^\n]*)?@", block)
    if not (
        (sure and sure + likely >= 2)
        or (hint == "eml" and sure + likely)
        or (not hint and b"from" in names and likely >= 2 and has_address)
        or b"multipart/" in block
    ):
        return None
    is_page = b"multipart/related" in block or b"content-location" in names
    return "mhtml" if is_page and not has_address and b"to" not in names else "eml"


def _markup_format(data: bytes, head: bytes, hint: str) -> str | None:
    head = head.lstrip()
    if not head.startswith(b"<"):
        return None
    prolog = found[0] if (found := re.match(_PROLOG, head)) else b""
    root = re.match(
        rb"<(?:[\w.-]+:)?([A-Za-z_\x80-\xff][\w.\x80-\xff-]*)(?=[\s/>])[^<>]*", head[len(prolog) :]
    )
    name, start_tag = (root[1], root[0]) if root else (b"", b"")
    if name == b"document" and b":opendocument:xmlns:office:" in start_tag:
        kind = re.search(rb"mimetype\s*=\s*[\"']" + ODF_TYPE, head) or re.search(ODF_BODY, data)
        return ODF_KINDS.get(kind[1], "xml") if kind else "xml"
    if name == b"wordDocument" and b"/word/2003/wordml" in start_tag:
        return "wordml"
    if name == b"Workbook" and b"urn:schemas-microsoft-com:office:spreadsheet" in start_tag:
        return "spreadsheetml"
    if re.search(rb"(?i)<!doctype\s+html", prolog) or re.fullmatch(_PAGE_TAGS, name.lower()):
        return "html"
    if name == b"svg" and hint != "markdown":
        return "xml"
    if head.startswith(b"<?xml"):
        return "html" if hint == "html" and re.fullmatch(_FRAGMENT_TAGS, name.lower()) else "xml"
    if hint or not root:
        return None
    if re.fullmatch(_FRAGMENT_TAGS, name.lower()):
        return "html"
    end = rb"</(?:[\w.-]+:)?" + re.escape(name) + rb"\s*>"
    is_closed = start_tag.endswith(b"/") or re.search(end, data[-512:].replace(b"\0", b""))
    return "xml" if is_closed or b"xmlns" in start_tag or b"<!DOCTYPE" in prolog else None


def _plain_format(head: bytes, hint: str) -> str:
    if hint:
        return "txt" if hint == "eml" else hint
    if re.match(rb"(?is)[^<]{0,200}<(?:!doctype html|html)[\s>].*<(?:head|body)[\s>]", head):
        return "html"  # after a line that a server or a script has put first
    if re.match(rb"#{1,2} \S[^\n]*\n\r?\n", head) and re.search(
        rb"\n```|\n\r?\n## |\]\(http", head
    ):
        return "markdown"
    return "csv" if _is_table(head) else "txt"


def _is_table(head: bytes) -> bool:
    """Three lines or more with one number of separators, and none spaced as in a sentence."""
    lines = re.sub(rb'"[^"]*"', b"q", head[:8192]).splitlines()
    lines = [line for line in (lines[:-1] if len(head) > 8192 else lines) if line]
    return len(lines) >= 3 and any(
        len({line.count(sign) for line in lines}) == 1
        and sign in lines[0].strip()
        and sign + b" " not in lines[0]
        for sign in (b",", b";", b"\t")
    )
