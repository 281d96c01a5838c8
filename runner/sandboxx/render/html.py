"""HTML that is also well-formed XML, but for its first line."""

from collections.abc import Iterator
from html import escape

from sandboxx.render import walk
from sandboxx.render.base import PageSource, Renderer
from sandboxx_guest.shared import marks

_TAGS = {
    marks.HEADER: ("<header>\n", "</header>\n"),
    marks.FOOTER: ("<footer>\n", "</footer>\n"),
    marks.NOTE: ('<aside class="note">\n', "</aside>\n"),
    marks.COMMENT: ('<aside class="comment">\n', "</aside>\n"),
    marks.TEXT_BOX: ('<aside class="text-box">\n', "</aside>\n"),
    marks.PARAGRAPH: ("<p>", "</p>\n"),
    marks.WRAPPED: ("<p>", "</p>\n"),
    marks.CODE: ("<pre><code>", "</code></pre>\n"),
    marks.QUOTE: ("<blockquote><p>", "</p></blockquote>\n"),
    marks.CAPTION: ('<p class="caption">', "</p>\n"),
}
_SOFT_BREAKS = (marks.WRAPPED, marks.CAPTION, marks.CODE, marks.HEADING)
# An item's label is part of its text, as in the other outputs, so the browser must add none.
_LISTS = {"ul": "<ul>\n", "ol": '<ol style="list-style: none">\n'}


def _text(text: str) -> str:
    return escape(text, quote=False).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


class _Table:
    """A cell opens with its first content, so that an empty one under a span can be left out."""

    def __init__(self, *, header: bool) -> None:
        self._tag = "th" if header else "td"
        self._row = self._column = 0
        self._in_row = self._in_cell = False
        self._covered: list[int] = []  # by column, the last row that a span covers
        self._last_covered = -1

    def begin_cell(self, span: int = 0) -> str:
        if self._in_cell:
            return ""
        rows, columns = divmod(span * (self._column < marks.MAX_COLUMNS), marks.MAX_SPAN)
        if rows or columns:
            at, last = self._column, self._row + rows
            self._covered += [-1] * (at - len(self._covered))
            self._covered[at : at + columns + 1] = [last] * (columns + 1)
            self._last_covered = max(self._last_covered, last)
        spans = f' colspan="{columns + 1}"' * bool(columns) + f' rowspan="{rows + 1}"' * bool(rows)
        opening = f"{'' if self._in_row else '<tr>'}<{self._tag}{spans}>"
        self._in_row = self._in_cell = True
        return opening

    def _end_cell(self) -> str:
        at = self._column
        is_covered = (
            not self._in_cell and at < len(self._covered) and self._covered[at] >= self._row
        )
        markup = "" if is_covered else f"{self.begin_cell()}</{self._tag}>"
        self._in_cell, self._column = False, self._column + 1
        return markup

    def text(self, text: str) -> Iterator[str]:
        if self._last_covered < self._row and not text.endswith("\t"):
            yield self.begin_cell() + _text(text).replace("\t", f"</{self._tag}><{self._tag}>")
            self._column += text.count("\t")
            return
        for index, cell in enumerate(text.split("\t")):
            yield self._end_cell() if index else ""
            yield cell and self.begin_cell() + _text(cell)

    def end_row(self) -> str:
        markup = f"{self._end_cell()}</tr>\n" if self._in_row else ""
        if self._in_row:
            self._tag, self._row = "td", self._row + 1
        self._in_row, self._column = False, 0
        return markup


class _Page:
    def __init__(self, page: PageSource) -> None:
        self._page = page
        self._block = marks.PARAGRAPH
        self._table: _Table | None = None
        self._lists: list[str] = []
        self._item: int | None = None  # the level of an item that waits for its first content
        self._in_note = False

    def render(self) -> Iterator[str]:
        for event, kind, level, text in walk.events(self._page):
            if self._item is not None:
                is_label = event == walk.SHORT and kind == marks.LABEL
                yield self._begin_item("ol" if is_label and not walk.is_bullet(text) else "ul")
                if is_label and walk.is_bullet(text):
                    continue
            if event == walk.TEXT:
                yield from self._table.text(text) if self._table else (_text(text),)
            elif event == walk.BREAK and self._table:
                yield self._table.end_row()
            elif event == walk.BREAK:
                yield "\n" if self._block in _SOFT_BREAKS else "<br/>\n"
            elif event == walk.OPEN:
                yield self._open(kind, level)
            elif event == walk.CLOSE:
                yield self._close(kind, level)
            else:
                yield (self._table.begin_cell() if self._table else "") + self._short(kind, text)
        yield self._end_lists(0)

    def _end_lists(self, depth: int) -> str:
        ended = "".join(f"</li>\n</{tag}>\n" for tag in reversed(self._lists[depth:]))
        del self._lists[depth:]
        return ended

    def _begin_item(self, tag: str) -> str:
        depth, self._item = min(self._item or 0, len(self._lists)), None
        if self._lists[depth : depth + 1] == [tag]:
            return self._end_lists(depth + 1) + "</li>\n<li>"
        markup = self._end_lists(depth) or "\n" * bool(depth)
        self._lists.append(tag)
        return f"{markup}{_LISTS[tag]}<li>"

    def _open(self, kind: int, level: int) -> str:
        if kind in (marks.SPAN, marks.LINK):
            cell = self._table.begin_cell(level * (kind == marks.SPAN)) if self._table else ""
            if kind == marks.SPAN:
                return cell
            return f'{cell}<a href="{escape(self._page.targets[level])}" rel="nofollow noreferrer">'
        self._block = kind
        self._in_note |= kind == marks.NOTE
        if kind == marks.LIST_ITEM:
            self._item = level
            return ""
        if kind in marks.TABLES:
            self._table = _Table(header=kind == marks.TABLE)
            return self._end_lists(0) + "<table>\n"
        return self._end_lists(0) + (f"<h{level}>" if kind == marks.HEADING else _TAGS[kind][0])

    def _close(self, kind: int, level: int) -> str:
        if kind in (marks.SPAN, marks.LIST_ITEM):
            return ""
        if kind == marks.LINK:
            return "</a>"
        if table := self._table:
            self._table = None
            return table.end_row() + "</table>\n"
        self._in_note &= kind != marks.NOTE
        return self._end_lists(0) + (f"</h{level}>\n" if kind == marks.HEADING else _TAGS[kind][1])

    def _short(self, kind: int, text: str) -> str:
        name = walk.note_name(text, self._page)
        if name and kind == marks.NOTE_MARK:
            return f'<a class="note-mark" href="#note-{name}">{text}</a>'
        if name and self._in_note:
            return f'<span id="note-{name}">{text}</span>'
        return _text(text)


class Html(Renderer):
    opening = '<!DOCTYPE html>\n<html><head><meta charset="utf-8"/></head><body>\n'
    closing = "\n</body></html>"
    gap = after_name = "\n"
    page_opening, page_closing = '<div class="page">\n', "</div>"

    def page(self, page: PageSource) -> Iterator[str]:
        return _Page(page).render()

    def name_line(self, name: str) -> str:
        return f'<h1 class="child">{_text(name)}</h1>'


RENDERER = Html()
