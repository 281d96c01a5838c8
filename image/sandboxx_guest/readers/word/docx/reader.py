"""Word documents and templates (docx, docm, dotx, dotm), strict or transitional."""

import re
from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common.losses import ACTIVE_X, EMBEDDED
from sandboxx_guest.readers.word.docx.bindings import Bindings
from sandboxx_guest.readers.word.docx.lists import Lists, attribute
from sandboxx_guest.readers.word.docx.story import Story
from sandboxx_guest.readers.word.text import write_page
from sandboxx_guest.shared.errors import Refusal, is_damage

_NOTES = ("footnotes", "endnotes", "comments")


class _Parts:
    """The main part of a package, or its building blocks, with the parts that belong to it."""

    def __init__(self, package: Package, main: str, out: Output, inserted: bool = False) -> None:
        self._package = package
        self._main = main
        self._out = out
        self._inserted = inserted
        self._links: dict[str, dict[str, None]] = {}
        with out.part("the headers, footers and notes"):
            for link in package.relationships(main).values():
                if not link.external:
                    self._links.setdefault(link.kind, {})[link.target.lower()] = None
        self._bindings = Bindings(package, main)
        self._lists = Lists()
        with out.part("the list numbers"):
            if numbering := self._related("numbering"):
                styles = map(package.xml, self._related("styles"))
                self._lists = Lists(package.xml(numbering[0]), next(styles, None))

    def _related(self, kind: str) -> list[str]:
        """Sorted so that header2 comes before header10. Word passes over missing settings."""
        names = sorted(self._links.get(kind, ()), key=lambda name: (len(name), name))
        return [n for n in names if n in self._package or kind not in ("numbering", "styles")]

    def _story(self, part: str) -> Story:
        kinds = self._kinds(part)
        if "oleObject" in kinds or "package" in kinds:
            self._out.warn("embedded_files", EMBEDDED)
        if "control" in kinds:
            self._out.warn("embedded_files", ACTIVE_X)
        return Story(self._package, part, self._lists, self._bindings, self._out, self._chunk)

    def _kinds(self, part: str) -> list[str]:
        if part == self._main:
            return list(self._links)
        return [k.kind for k in self._package.relationships(part).values() if not k.external]

    def lines(self) -> Iterator[str]:
        yield from self._margins("header")
        yield from self._body()
        yield from self._margins("footer")
        yield from self._notes()
        for part in self._related("glossaryDocument"):
            with self._out.part("the building blocks"):
                yield from _Parts(self._package, part, self._out, self._inserted).building_blocks()

    def _body(self) -> Iterator[str]:
        started = False
        try:
            for line in self._story(self._main).lines():
                started = True
                yield line
        except Exception as error:
            if not (started and is_damage(error)):
                raise
            self._out.warn("damaged", "the body could not be read to its end")

    def _margins(self, kind: str) -> Iterator[str]:
        """Sections repeat their headers and footers; each text is given once."""
        seen = set()
        for part in self._related(kind):
            with self._out.part(f"a {kind}"):
                text = "\n".join(self._story(part).lines()).strip("\n")
                if text not in seen:
                    seen.add(text)
                    yield text

    def _notes(self) -> Iterator[str]:
        for kind in _NOTES:
            for part in self._related(kind):
                with self._out.part(f"the {kind}"):
                    yield ""
                    yield from self._story(part).lines()

    def building_blocks(self) -> Iterator[str]:
        """A template's stored passages, without the prompts of its content controls."""
        story = self._story(self._main)
        for block in self._package.xml(self._main).iterfind("{*}docParts/{*}docPart"):
            if attribute(block.find("{*}docPartPr/{*}category/{*}gallery")) != "placeholder":
                yield from story.blocks(block)

    def _chunk(self, part: str) -> Iterator[str]:
        from sandboxx_guest.readers.word.docx import chunks
        from sandboxx_guest.readers.word.rtf import reader as rtf

        data = self._package.read(part)
        if data.startswith(b"{\\rt"):
            yield from rtf.lines(data, self._out)
        elif data.startswith(b"PK") and not self._inserted:
            yield from _lines(Package(data), self._out, inserted=True)
        elif re.search(rb"(?im)^MIME-Version:", data[:2048]):
            yield from chunks.mhtml_lines(data)
        elif re.search(r"\.x?html?$", part) or re.search(rb"(?i)<(html|body)\b", data[:2048]):
            yield from chunks.html_lines(data)
        elif part.endswith(".txt"):
            yield from data.decode("utf-8-sig").splitlines()
        else:
            self._out.warn("embedded_files", EMBEDDED)


def _lines(package: Package, out: Output, inserted: bool = False) -> Iterator[str]:
    main = package.main_part()
    if main is None:
        raise Refusal("corrupt", "its main part is missing")
    yield from _Parts(package, main, out, inserted).lines()


def read(document: Document, out: Output) -> None:
    package = document.package
    write_page(out, _lines(package, out), lambda: any("media/" in n for n in package.names()))
