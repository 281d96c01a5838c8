"""A PDF's metadata, its active content and the files embedded in it.

These can hang from a page, an annotation, a field, a picture or a tag, so every object is looked
at. A search of the file's bytes spares most files that.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.pdf import metadata
from sandboxx_guest.readers.pdf.binding import MupdfError, mupdf, take_bytes
from sandboxx_guest.readers.pdf.mupdf import Log, Object, Pdf, get, items, stream_pieces, text_of
from sandboxx_guest.readers.pdf.opening import open_document
from sandboxx_guest.shared.errors import Refusal

# The names that matter, and any name that spells a letter or a digit by its code.
_TELLTALE = re.compile(
    rb"/(?:(?:EF|JS|AA|URL|Ref|Launch|SubmitForm|ImportData|GoToE|FFilter|Sound|3DD)[\0\s/<(\[%>\]]"
    rb"|[0-9A-Za-z]{0,10}#(?:3[0-9]|[46][1-9A-Fa-f]|[57][0-9Aa]))"
)
_XFA_SCRIPT = re.compile(rb"<(?:\w+:)?script[\s>]")
_NAME_KEYS = ("UF", "F", "Unix", "DOS", "Mac")
_KEPT_OBJECTS = 20_000
_OVERLAP = 32


def report(document: Document, pdf: Pdf, log: Log, out: Output) -> None:
    with suppress(MupdfError):
        metadata.report(pdf, out)
    with out.part("the attachments"):
        search = _Search(log, out)
        search.catalog(pdf)
        if _TELLTALE.search(document.data) or any(
            _mentions(_TELLTALE, s) for s in _object_streams(pdf)
        ):
            # Opened again, lest an unused object that is broken have the pages' copy repaired.
            search.everywhere(open_document(document, out))
    log.lost_content()


def _mentions(pattern: re.Pattern[bytes], stream: Object) -> bool:
    tail = b""
    with suppress(MupdfError):
        for piece in stream_pieces(stream) if mupdf.pdf_is_stream(stream) else ():
            if pattern.search(tail + piece):
                return True
            tail = piece[-_OVERLAP:]
    return False


def _object_streams(pdf: Pdf) -> Iterator[Object]:
    numbers = set()
    pointer = mupdf.PdfDocument_m_internal_get(pdf)
    for number in range(1, mupdf.pdf_xref_len(pdf)):
        entry = mupdf.ll_pdf_get_xref_entry_no_change(pointer, number)
        if entry and mupdf.pdf_xref_entry_type_get(entry) == "o":
            numbers.add(mupdf.pdf_xref_entry_ofs_get(entry))
    return (mupdf.pdf_new_indirect(pdf, number, 0) for number in numbers if 0 < number < 1 << 23)


def _values(dictionary: Object) -> Iterator[Object]:
    return (mupdf.pdf_dict_get_val(dictionary, i) for i in range(mupdf.pdf_dict_len(dictionary)))


def _source(value: Object) -> bytes:
    buffer = mupdf.new_FzBuffer(256)
    output = mupdf.new_FzOutput(buffer)
    mupdf.pdf_print_obj(output, value, 1, 1)
    mupdf.fz_close_output(output)
    return take_bytes(buffer)


def _file_name(file: Object, first_key: str = "UF") -> str:
    names = (text_of(get(file, key)) for key in (first_key, *_NAME_KEYS))
    return next(filter(None, names), "") if mupdf.pdf_is_dict(file) else text_of(file)


class _Search:
    def __init__(self, log: Log, out: Output) -> None:
        self._log = log
        self._out = out
        self._streams: set[int] = set()
        self._actions: set[int] = set()
        self._wants_files = True

    def catalog(self, pdf: Pdf) -> None:
        """The list of attachments comes first, for it has their order."""
        root = get(mupdf.pdf_trailer(pdf), "Root")
        if mupdf.pdf_is_dict(get(root, "Names/EmbeddedFiles")):
            for file in _values(mupdf.pdf_load_name_tree(pdf, mupdf.pdf_new_name("EmbeddedFiles"))):
                if mupdf.pdf_is_dict(get(file, "EF")):
                    self._files(file)
        self._unasked([get(root, "OpenAction")])
        xfa = get(root, "AcroForm/XFA")
        if any(_mentions(_XFA_SCRIPT, packet) for packet in (xfa, *items(xfa))):
            self._out.active("javascript", "a script in the XFA form")

    def everywhere(self, pdf: Pdf) -> None:
        for number in range(1, mupdf.pdf_xref_len(pdf)):
            with suppress(MupdfError):  # an object that cannot be parsed can do nothing either
                value = mupdf.pdf_load_object(pdf, number)
                if _TELLTALE.search(_source(value) + b" "):
                    self._look_into(value, mupdf.pdf_obj_num_is_stream(pdf, number))
            if not number % _KEPT_OBJECTS:
                mupdf.pdf_clear_xref(pdf)

    def _look_into(self, whole: Object, is_stream: bool) -> None:
        if is_stream and (name := _file_name(get(whole, "F"))):
            self._out.active("external_reference", name)
        waiting = [whole]
        while waiting:
            value = waiting.pop()
            if mupdf.pdf_is_dict(value):
                self._dictionary(value)
            inner = [*_values(value), *items(value)]
            waiting += (part for part in reversed(inner) if not mupdf.pdf_is_indirect(part))

    def _dictionary(self, entries: Object) -> None:
        out, action = self._out, text_of(get(entries, "S"))
        if mupdf.pdf_is_dict(get(entries, "EF")):
            self._files(entries)
        if mupdf.pdf_is_string(script := get(entries, "JS")) or mupdf.pdf_is_stream(script):
            out.active("javascript", "a JavaScript action")
        if action == "Launch":
            program = _file_name(get(entries, "Win/F")) or _file_name(get(entries, "F"))
            out.active("launch", program or "a launch action")
        elif (
            action in ("SubmitForm", "ImportData", "GoToE") or text_of(get(entries, "FS")) == "URL"
        ):
            self._reference(_file_name(get(entries, "F")))
        self._reference(_file_name(get(entries, "Ref/F")))
        self._unasked(list(_values(get(entries, "AA"))))
        if any(mupdf.pdf_is_stream(get(entries, key)) for key in ("Sound", "3DD")):
            out.warn("embedded_files", "it holds a sound or a 3D model, which was not read")

    def _unasked(self, actions: list[Object]) -> None:
        """A link that is followed with no click on it is no ordinary hyperlink."""
        while actions:
            action = actions.pop()
            if (number := mupdf.pdf_to_num(action)) in self._actions:
                continue
            self._actions |= {number} - {0}
            if text_of(get(action, "S")) in ("URI", "GoToR"):
                self._reference(text_of(get(action, "URI")) or _file_name(get(action, "F")))
            following = get(action, "Next")
            actions += [following] if mupdf.pdf_is_dict(following) else items(following)

    def _reference(self, target: str) -> None:
        if target:
            self._out.active("external_reference", target)

    def _files(self, file: Object) -> None:
        """One file may be there in a form for each system, and with files that go with it."""
        found = [
            (_file_name(file, "UF" if key == "F" else key), get(file, f"EF/{key}"))
            for key in _NAME_KEYS
        ]
        for related in map(list, map(items, _values(get(file, "RF")))):
            found += zip(map(text_of, related[::2]), related[1::2], strict=False)
        for name, stream in found:
            number = mupdf.pdf_to_num(stream)
            if number and number not in self._streams and self._wants_files:
                self._streams.add(number)
                self._wants_files = self._out.child(name or None, self._contents(stream))

    def _contents(self, stream: Object) -> Iterator[bytes]:
        self._log.lost_content()
        if mupdf.pdf_is_stream(stream):
            yield from stream_pieces(stream)
        if self._log.lost_content() or not mupdf.pdf_is_stream(stream):
            raise Refusal("corrupt", "it is cut off or damaged")
