"""The nesting of an RTF file's groups, and the text in them, decoded."""

from collections import defaultdict
from collections.abc import Callable

from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS
from sandboxx_guest.readers.word.code_pages import Font
from sandboxx_guest.readers.word.findings import BODY, Findings
from sandboxx_guest.readers.word.flow import whole
from sandboxx_guest.readers.word.rtf.story import State, Story
from sandboxx_guest.shared.errors import Refusal

MAX_DEPTH = 4096


class Groups:
    def __init__(self, findings: Findings) -> None:
        self.body = Story(findings, BODY)
        self.state = State(self.body)
        self.outer: list[State] = []
        self.fonts: dict[int | None, Font] = defaultdict(Font)
        self.default_font = 0
        self.code_page = 1252
        self._findings = findings
        self._root_is_open = True
        self._half = ""
        self._on_close: dict[int, list[Callable[[], object]]] = defaultdict(list)

    def open(self) -> None:
        if len(self.outer) == MAX_DEPTH:
            raise Refusal("unsafe", f"its groups are nested more than {MAX_DEPTH:,} deep")
        self.outer.append(self.state)
        self.state = self.state.copy()

    def close(self) -> None:
        if self.outer:
            self.state = self.outer.pop()
            self._root_is_open = self._root_is_open and bool(self.outer)
            if actions := self._on_close.pop(len(self.outer) + 1, None):
                for action in reversed(actions):
                    action()

    def in_root(self) -> bool:
        """Here a word that would skip or divert its group is astray, and would cost all text."""
        return len(self.outer) <= self._root_is_open

    def on_close(self, action: Callable[[], object]) -> None:
        self._on_close[len(self.outer)].append(action)

    def divert(self, receive: Callable[[Story], object], place: str = "") -> None:
        """Collect the rest of the open group by itself, and hand it over when the group closes."""
        state = self.state
        state.story = story = Story(self._findings, place or state.story.flow.place)
        state.table_depth = state.list_number = state.style = 0
        state.outline_level = None
        self.on_close(lambda: receive(story))

    def collect(self, receive: Callable[[str], object]) -> None:
        self.divert(lambda story: receive(story.text()))

    def font(self) -> Font:
        return self.fonts[self.default_font if self.state.font is None else self.state.font]

    def codec(self) -> str:
        return self.font().codec(self.code_page, self.state.charset)

    def write(self, text: str) -> None:
        state = self.state
        if state.in_fonts:
            font = self.font()
            font.name = (font.name + text.partition(";")[0].strip().lower())[:64]
        elif not (state.deleted or state.muted):
            symbols = not text.isascii() and SYMBOL_FONTS.get(self.font().name)
            state.story.flow.write(text.translate(symbols) if symbols else text, state.look)

    def write_unit(self, unit: str) -> None:
        """The first half of a character waits for its second."""
        half, self._half = self._half, unit if "\ud800" <= unit < "\udc00" else ""
        if not self._half:
            self.write(whole(half + unit) if "\udc00" <= unit < "\ue000" else unit)

    def write_bytes(self, data: bytearray) -> None:
        self.write(self.font().decode(data, self.code_page, self.state.charset))
