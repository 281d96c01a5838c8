"""Where the text of an RTF file collects, and the settings that are in force."""

from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from sandboxx_guest.output.blocks import Block, flattened, plain
from sandboxx_guest.readers.word import fields
from sandboxx_guest.readers.word.findings import Findings, NoteKind
from sandboxx_guest.readers.word.flow import Flow
from sandboxx_guest.readers.word.lists import Counter, Item, Numbering
from sandboxx_guest.readers.word.roles import Role
from sandboxx_guest.readers.word.tables import Layout, Merge, Nesting

_MERGES: dict[bytes, Merge] = {b"clvmrg": "above", b"clmrg": "left"}
ROW_WORDS = {*b"trowd trleft cellx trhdr tbllkhdrrows tbllkhdrcols tbllkborder".split(), *_MERGES}


class RowDefinition:
    def __init__(self) -> None:
        self.layout = Layout(edges=[0])
        self._merge: Merge = ""

    def set(self, word: bytes, number: int) -> None:
        layout = self.layout
        if word == b"cellx":
            layout.edges.append(number)
            layout.merges.append(self._merge)
            self._merge = ""
        elif word == b"trowd":
            self.layout, self._merge = Layout(edges=[0]), ""
        elif word == b"trleft":
            layout.edges[0] = number
        elif word in _MERGES:
            self._merge = _MERGES[word]
        else:  # a table's look says which of its edges stand out
            layout.header = layout.header or word in (b"trhdr", b"tbllkhdrrows")


class Story:
    """The body, or a header, a note, a text box or a field's code."""

    def __init__(self, findings: Findings, place: str) -> None:
        self.flow = Flow(findings, place)
        self.tables = Nesting()
        self.row = RowDefinition()
        self.nested_row = RowDefinition()
        self.label: str | None = None  # the open paragraph's list number, if one was stored
        self.note_kind: NoteKind = "footnote"
        self.has_note_number = False
        self._counter = Counter()

    def end_paragraph(
        self, role: Role, numbering: Numbering | None, state: "State", depth: int
    ) -> None:
        item = self._counter.count(numbering, state.list_depth)
        if self.label is not None:
            item, self.label = Item(max(state.list_depth, 0), self.label), None
        self.tables.add(self.flow.end_paragraph(role, item), depth)

    def finish(self) -> list[Block]:
        self.tables.add(self.flow.finish())
        return self.tables.blocks

    def text(self) -> str:
        """The bare text of what is no story, such as a name or a code."""
        last = self.flow.take_back(0)
        return plain(flattened(self.finish())) + last if self.tables.blocks else last


@dataclass
class Form:
    settings: dict[bytes, int] = field(default_factory=dict)
    entries: list[str] = field(default_factory=list)

    def value(self) -> str:
        value = self.settings.get(b"ffres", fields.UNSET)
        value = self.settings.get(b"ffdefres", 0) if value == fields.UNSET else value
        return fields.form_value(self.settings.get(b"fftype", 0), value, self.entries)


class State:
    """What a group inherits, and what comes back into force when it closes."""

    font: int | None = None
    charset: int | None = None
    look = 0
    style = 0
    outline_level: int | None = None
    list_number = 0
    list_depth = 0
    table_depth = 0
    substitutes = 1  # characters after each \u, for programs that do not know it
    deleted = False
    muted = False
    in_fonts = False
    in_info = False
    in_object = False
    in_nested_row = False  # the definition of one
    math: Element | None = None  # what the parts of an equation are added to
    form: Form | None = None
    numbers: dict[bytes, int] | None = None  # the parts of a date

    def __init__(self, story: Story) -> None:
        self.story = story

    def copy(self) -> "State":
        copy = State(self.story)
        copy.__dict__ = self.__dict__.copy()
        return copy
