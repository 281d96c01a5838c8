"""Hand the files of an archive or a mail to the host."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.programs import is_program_name
from sandboxx_guest.output.writer import Output
from sandboxx_guest.shared.errors import Refusal, is_damage

PIECE = 1 << 18
MAX_FOLDERS = 200_000

_FINDER_NAMES = ("._", ".DS_Store")
_FINDER_MARKS = (b"\0\x05\x16\x07", b"\0\0\0\x01Bud1")


class Member(NamedTuple):
    """`content` is lazy and raises EOFError where it is cut off, or says why there is none."""

    name: str | None
    size: int
    content: Iterable[bytes] | Refusal


def whole(name: str | None, data: bytes) -> Member:
    return Member(name, len(data), (data,))


def no_file(name: str | None) -> Member:
    return Member(name, 0, Refusal("unsupported", "it is a link or a device, which holds no text"))


def too_many_folders() -> Refusal:
    return Refusal("unsafe", f"it has more than {MAX_FOLDERS:,} folders")


def _as_far_as_it_goes(member: Member, pieces: Iterable[bytes], cut: list[str]) -> Iterator[bytes]:
    has_some = False
    try:
        for piece in pieces:
            has_some |= bool(piece)
            yield piece
    except EOFError:
        if not has_some:
            raise Refusal("corrupt", "it is cut off") from None
        cut.append(member.name or "the file in it")


def _resumed(first: bytes | Exception, rest: Iterator[bytes]) -> Iterator[bytes]:
    if isinstance(first, Exception):
        raise first
    yield first
    yield from rest


def _unless_the_finders(member: Member, content: Iterable[bytes]) -> Iterable[bytes] | None:
    """macOS adds a file of icon positions and the like for each file and folder that it packs."""
    if not (member.name or "").rpartition("/")[2].startswith(_FINDER_NAMES):
        return content
    pieces = iter(content)
    try:
        first = next(pieces, b"")
    except Exception as error:
        return _resumed(error, pieces)
    return None if first.startswith(_FINDER_MARKS) else _resumed(first, pieces)


def _send(member: Member, document: Document, out: Output) -> bool:
    name, size, content = member
    if isinstance(content, Refusal):
        return out.unread_child(name, size, content.reason, str(content))
    if out.wants_children and size > out.job["max_child"]:
        document.budget.expect(size)
        message = "it is over the input limit; raise --max-input"
        return out.unread_child(name, size, "too_large", message)
    if (pieces := _unless_the_finders(member, content)) is None:
        return True
    cut: list[str] = []
    wanted = out.child(name, _as_far_as_it_goes(member, pieces, cut))
    if cut:
        out.warn("damaged", f"{cut[0][-200:]} is cut off")
    return wanted


def report_programs(names: Iterable[str | None], out: Output) -> None:
    for name in names:
        if name and is_program_name(name):
            out.active("executable", name[-250:])


def send(members: Iterable[Member], document: Document, out: Output) -> None:
    """Damage between two members costs those after it. Before the first, it is `corrupt`."""
    if not out.wants_details:
        return
    count = 0
    try:
        for count, member in enumerate(members, 1):
            report_programs([member.name], out)
            # Where no children are wanted, their names are still looked at.
            if not _send(member, document, out) and count > out.job["max_children"]:
                return
    except Exception as error:
        if not (count and is_damage(error)):
            raise
        out.warn("damaged", "it is cut off or damaged, so files may be missing")


def send_archive(members: Iterable[Member], document: Document, out: Output) -> None:
    out.pages(0)
    send(members, document, out)


def charge_as_declared(sizes: Iterable[int], document: Document, out: Output) -> None:
    """Files that are too large to be unpacked count as well, so a bomb ends at its directory."""
    if out.wants_children:
        document.budget.charge(sum(sizes))
