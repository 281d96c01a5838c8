"""What the details of every format have in common: embedded files, objects and addresses."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.storage import Storage
from sandboxx_guest.identify.programs import is_program_name, program_kind
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import ACTIVE_X
from sandboxx_guest.readers.details import objects
from sandboxx_guest.shared.errors import Refusal

# A share, or a scheme other than file: with no host.
_REMOTE = re.compile(
    r"(?i)\s*(?:[\\/]{2}|file:(?://(?!/|localhost/)|/*\\\\|/{4})|(?!file:)[a-z][\w+.-]+:)"
)
_ADDRESS = re.compile(rb"(?:[ -~]\0){6,}|[ -~]{6,}")
_CLASS_NAME_AT = 28


def is_remote(address: str) -> bool:
    return bool(_REMOTE.match(address))


def moment(text: str | None) -> date | None:
    """A time in ISO 8601. Writers that have none put the start of their calendar."""
    text = (text or "").strip()
    try:
        found = datetime.fromisoformat(text) if len(text) > 10 else date.fromisoformat(text)
    except ValueError:
        return None
    return found if found.year > 1601 else None


class Findings:
    def __init__(self, document: Document, out: Output) -> None:
        self.document = document
        self.out = out
        self._stored = 0

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """No fault in the details costs the text, nor does a guard, unless it is the budget."""
        budgets = self.document.budget, self.out.child_bytes
        with self.out.part(what):
            try:
                yield
            except Refusal as refusal:
                if any(budget.used > budget.limit for budget in budgets):
                    raise
                raise Refusal("corrupt", str(refusal)) from None

    def file(self, name: str | None, data: bytes) -> None:
        if name and is_program_name(name):
            self.out.active("executable", name)
        elif kind := program_kind(data):
            self.out.active("executable", name or kind)
        self.out.child(name, data)

    def part(self, part: str, name: str | None) -> None:
        """A part of the package that is a file, or an OLE object."""
        package = self.document.package
        size = package.size(part)
        if size > self.out.job["max_child"]:
            message = "it is over the input limit; raise --max-input"
            self.out.unread_child(name, size, "too_large", message)
            return
        with self.optional("an embedded file"):
            try:
                data = package.read(part)
            except Refusal as refusal:
                self.out.unread_child(name, size, refusal.reason, str(refusal))
                if refusal.reason == "unsafe":
                    raise
            else:
                self.embedded(data, name)

    def embedded(self, data: bytes, name: str | None = None) -> None:
        """A file, or an OLE object as a compound file."""
        storage = objects.opened(data)
        if storage is None or objects.is_document(storage):
            self.file(name, data)
        else:
            self._object(storage, name)

    def storage(self, storage: Storage) -> None:
        """An OLE object that is a storage of the document's own compound file."""
        with self.optional("an embedded file"):
            size = storage.size()
            if self._stored + size > len(self.document.data):  # streams may share their sectors
                self.out.unread_child(None, size, "corrupt", "it is larger than what holds it")
                return
            self._stored += size
            if objects.is_document(storage):
                self.out.child(None, _lazily_written(storage))
            else:
                self._object(storage, None)

    def _object(self, storage: Storage, name: str | None) -> None:
        state = storage.read("\x01Ole")  # [MS-OLEDS] 2.3.3
        if is_link := len(state) > 4 and state[4] & 1:
            address = max(_ADDRESS.findall(state), key=len, default=b"a linked object")
            self.out.active("external_reference", address.replace(b"\0", b"").decode())
        if "\x03OCXNAME" in storage:
            self.out.warn("embedded_files", ACTIVE_X)
        elif file := objects.wrapped_file(storage, name):
            self.file(*file)
        elif not is_link and (storage.storages() or any(n >= " " for n in storage.streams())):
            message = f"it is an object of {_program(storage)}, which is not a supported format"
            self.out.unread_child(name, storage.size(), "unsupported", message)


def _lazily_written(storage: Storage) -> Iterator[bytes]:
    yield from storage.written_out()


def _program(storage: Storage) -> str:
    """[MS-OLEDS] 2.3.8: the name that the program gives its objects, after the name's length."""
    name = storage.read("\x01CompObj")[_CLASS_NAME_AT + 4 :].partition(b"\0")[0][:80]
    return name.decode("cp1252", "replace") or "another program"
