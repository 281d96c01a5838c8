"""CommonMark, with GitHub's tables and footnotes."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from sandboxx.render import walk
from sandboxx.render.base import PageSource, Renderer
from sandboxx_guest.shared import marks

# Text comes in pieces, so what is special only beside other text is escaped at a piece's edges too.
_SPECIAL = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w{1,40};)|\A[(:.)]|!\Z")
_MAY_BE_SPECIAL = re.compile(r"[\\`*\[\]<|~_&]")
_LINE_START = re.compile(r"(\d*)((?<=\d)[.)](?=\s|\Z)|(?<!\d)[-#>+=])")
_NUMBER = re.compile(r"(0|[1-9]\d{0,8})[.)]", re.ASCII)
_TWO_WORDS = re.compile(r"\S+ [^\W_]")
_MOST_PADDING = 256


def escape(text: str) -> str:
    if _MAY_BE_SPECIAL.search(text) or text[:1] in "(:.)" or text[-1] == "!":
        return _SPECIAL.sub(r"\\\g<0>", text)
    return text


class _Page:
    """Openings wait in `_lead` for text to follow, so that nothing empty is written."""

    def __init__(self, page: PageSource) -> None:
        self._page = page
        self._out: list[str] = []
        self._written = False
        self._lead = ""
        self._line_start = True
        self._block, self._level = marks.PARAGRAPH, 0
        self._block_has_text = False
        self._list: list[tuple[int, str]] = []  # each open list's indent of text, and last marker
        self._indent = ""
        self._note: list[str] | None = None  # the start of an open note, until it is safe to write
        self._in_note = self._note_begun = False
        self._cells = self._rows = 0

    def render(self) -> Iterator[str]:
        for event, kind, level, text in walk.events(self._page):
            if event == walk.TEXT:
                self._text(text)
            elif event == walk.BREAK:
                self._break()
            elif event == walk.OPEN:
                self._open(kind, level)
            elif event == walk.CLOSE:
                self._close(kind, level)
            else:
                self._short(kind, text)
            yield from self._out
            self._out.clear()

    def _put(self, markup: str) -> None:
        if self._block == marks.LIST_ITEM and not self._block_has_text:
            self._begin_item("-")
        (self._out if self._note is None else self._note).extend((self._lead, markup))
        self._lead, self._line_start = "", False
        self._written = self._block_has_text = self._note_begun = True
        if self._note and len(self._note) > 8:
            self._release_note()

    def _release_note(self) -> None:
        """To plain CommonMark, a note of one word would define a link, and vanish."""
        text, self._note = "".join(self._note or ()), None
        self._out.append(text if _TWO_WORDS.match(text) else f"&#32; &#32; {text}")

    def _text(self, text: str) -> None:
        if self._block in marks.TABLES:
            self._cells += text.count("\t")
            self._put(escape(text).replace("\t", " | "))
        elif self._block == marks.CODE:
            if self._line_start and (text := text.lstrip(" ")).startswith("`"):
                text = "    " + text  # too deep to close the fence
            if text:
                self._put(text)
        elif text := text.lstrip() if self._line_start else text:
            text = escape(text.replace("\t", " "))
            if self._block == marks.HEADING and text.rstrip().endswith("#"):
                text = "\\#".join(text.rsplit("#", 1))
            if self._line_start and (found := _LINE_START.match(text)):
                text = f"{found[1]}\\{text[found.end(1) :]}"
            self._put(text)

    def _break(self) -> None:
        if self._block in marks.TABLES:
            if not self._line_start:
                self._end_row()
                self._lead, self._line_start = "\n| ", True
        elif self._block == marks.CODE:
            self._put("\n")
            self._line_start = True
        elif self._in_note or self._block == marks.HEADING:
            self._lead = self._lead or " " * self._block_has_text
        elif self._block_has_text:
            hard = "" if self._block in (marks.WRAPPED, marks.CAPTION) else "  "
            self._lead, self._line_start = f"{hard}\n{self._indent}", True

    def _end_row(self) -> None:
        missing = max(self._level - 1 - self._cells, 0)
        is_header = self._block == marks.TABLE and not self._rows
        self._put(" |" * (1 + missing * (is_header or missing <= _MOST_PADDING)))
        if is_header:
            self._put("\n" + "| --- " * max(self._level, self._cells + 1) + "|")
        self._cells, self._rows = 0, self._rows + 1

    def _begin_item(self, marker: str) -> None:
        del self._list[self._level + 1 :]
        is_first = len(self._list) <= self._level
        follows_item = bool(self._list)
        if not is_first:
            self._list.pop()
        indent = self._list[-1][0] if self._list else 0
        self._list.append((indent + len(marker) + 1, marker))
        # Only "1." can interrupt the text of the item above.
        tight = follows_item and not (is_first and marker[:-1] not in ("", "1"))
        self._lead = ("\n" if tight else "\n\n") * self._written + f"{' ' * indent}{marker} "
        self._indent, self._block_has_text = " " * self._list[-1][0], True

    def _counts_to(self, label: str) -> bool:
        """Whether a parser would show this label. It takes a list's first number, and counts on."""
        if not _NUMBER.fullmatch(label):
            return False
        last = self._list[self._level][1] if self._level < len(self._list) else "-"
        return last[-1] != label[-1] or int(label[:-1]) == int(last[:-1]) + 1

    def _open(self, kind: int, level: int) -> None:
        if kind == marks.LINK:
            if self._block != marks.CODE:
                self._put("[")
        elif kind == marks.NOTE:
            self._in_note, self._note_begun = True, False
            self._list.clear()
        elif marks.tier(kind) == marks.BLOCK_TIER:
            self._open_block(kind, level)

    def _open_block(self, kind: int, level: int) -> None:
        self._block_has_text, self._indent = False, ""
        self._block, self._level = marks.PARAGRAPH if self._in_note else kind, level
        if self._in_note and self._note_begun:  # a note is one paragraph
            self._lead = " "
            return
        self._lead, self._line_start = "\n\n" * self._written, True
        self._cells = self._rows = 0
        if self._block != marks.LIST_ITEM:
            self._list.clear()
        if self._block == marks.HEADING:
            self._lead += "#" * level + " "
        elif self._block == marks.QUOTE:
            self._indent = "> "
            self._lead += "> "
        elif self._block == marks.CODE:
            self._lead += "```\n"
        elif self._block == marks.HEADLESS_TABLE:
            self._lead += "| " * level + "|\n" + "| --- " * level + "|\n| "
        elif self._block == marks.TABLE:
            self._lead += "| "

    def _close(self, kind: int, level: int) -> None:
        if kind == marks.LINK:
            if self._block != marks.CODE:
                target = quote(self._page.targets[level], safe="/:?#@!$&'*+,;=%~")
                self._put(f"]({re.sub(r'&(?=#?[0-9A-Za-z]+;)', '&amp;', target)})")
        elif kind == marks.NOTE:
            self._in_note = False
            if self._note is not None:
                self._release_note()
        elif marks.tier(kind) == marks.BLOCK_TIER:
            if self._block in marks.TABLES and not self._line_start:
                self._end_row()
            elif self._block == marks.CODE and self._block_has_text:
                self._put("\n```")

    def _short(self, kind: int, text: str) -> None:
        name = walk.note_name(text, self._page) if self._block != marks.CODE else None
        if kind == marks.NOTE_MARK and name:
            self._put(f"[^{name}]")
        elif kind == marks.LABEL and name and self._in_note and not self._note_begun:
            self._put(f"[^{name}]: ")
            self._note, self._line_start = [], True
        elif kind == marks.LABEL and self._block == marks.LIST_ITEM and not self._block_has_text:
            is_marker = self._counts_to(text)
            self._begin_item(text if is_marker else "-")
            if is_marker:
                self._put("")
                self._line_start = True
            elif not walk.is_bullet(text):
                self._text(text)
        else:
            self._text(text)


class Markdown(Renderer):
    def page(self, page: PageSource) -> Iterator[str]:
        return _Page(page).render()

    def name_line(self, name: str) -> str:
        return "# " + escape(name).replace("#", "\\#")


RENDERER = Markdown()
