"""The folder of text files that a batch writes, kept true to its manifest through any kill.

A text is entered as unfinished, then written, then its line is printed, and only then is it
entered as finished. So whatever a kill leaves half done, the next run does again.
"""

import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sandboxx.files.access import Access, access_of
from sandboxx.files.atomic import is_temporary, write_atomically
from sandboxx.files.listing import Walker
from sandboxx.files.manifest import Entry, Manifest
from sandboxx.files.source import Listed
from sandboxx.files.stamp import Stamp, has_content, is_gone
from sandboxx.files.text_names import OWN_FOLDER, located, text_name
from sandboxx.model.errors import OutputError
from sandboxx.model.result import Result, text_pieces


def _size_and_time(text: Path) -> str | None:
    with suppress(OSError):
        status = text.lstat()
        if stat.S_ISREG(status.st_mode):
            return f"{status.st_size} {status.st_mtime_ns}"
    return None


def _is_same_file(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one == other or one.samefile(other)
    return False


class OutputTree:
    """Its methods raise OutputError."""

    def __init__(self, folder: str, base: Path, ending: str, inputs: Sequence[str]) -> None:
        """The texts lie in `folder` as their documents do in `base`."""
        self.folder = Path(os.path.realpath(folder))
        self._base, self._ending = base, ending
        self._inputs_inside = {
            path for path in map(located, inputs) if path.is_relative_to(self.folder)
        }
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{folder} cannot be made: {error.strerror}; check --out") from None
        self._manifest = Manifest(self.folder)
        self.close = self._manifest.close
        self.is_new = self._manifest.is_empty
        self._remove_temporaries()

    def holds(self, found: Listed) -> bool:
        """Whether this is a file that a batch wrote here."""
        if "\0" in found.path or not (path := located(found.path)).is_relative_to(self.folder):
            return False
        name = path.relative_to(self.folder)
        own = name.parts[:1] == (OWN_FOLDER,) or is_temporary(name.name)
        return own or self._manifest.get(name) is not None

    def is_done(self, found: Listed, made_alike: Callable[[Entry], bool]) -> bool:
        """Whether its text is there as it was written, from this very document, with its line."""
        source, name = self._names(found)
        entry = self._manifest.get(name)
        if not entry or entry.source != source or not entry.written:
            return False
        if entry.written != _size_and_time(self.folder / name) or not made_alike(entry):
            return False
        if (stamp := Stamp.of(found.path)).proves_unchanged(entry.stamp):
            return True
        if stamp.size != entry.stamp.size or self._is_too_open(name, access_of(found.path)):
            return False
        if same := has_content(found, stamp.size, entry.sha256):
            self._manifest.put(name, entry._replace(stamp=stamp))
        return same

    def write(self, found: Listed, stamp: Stamp, result: Result, access: Access) -> None:
        """Write the text. It counts as done after `finish`."""
        source, name = self._names(found)
        target, earlier = self.folder / name, self._manifest.get(name)
        if obstacle := self._obstacle(source, target, earlier):
            raise OutputError(obstacle)
        try:
            for folder in reversed(target.parents):  # mkdir's own way recurses for each level
                folder.mkdir(exist_ok=True)
        except OSError as error:
            raise OutputError(f"{target.parent} cannot be made: {error.strerror}") from None
        # Until it is replaced, the file may hold the text of the earlier content.
        same = not earlier or earlier.sha256 == result.sha256
        self._manifest.put(name, Entry(source, stamp, result.sha256 if same else None))
        write_atomically(target, text_pieces(result), access)

    def finish(self, found: Listed, entry: Entry) -> None:
        name = self._names(found)[1]
        self._manifest.put(name, entry._replace(written=_size_and_time(self.folder / name)))

    def remove_outdated(self, found: Listed) -> None:
        """Of a document that is not readable: its text goes if it came from other content."""
        source, name = self._names(found)
        target, entry = self.folder / name, self._manifest.get(name)
        if not _size_and_time(target) or self._obstacle(source, target, entry):
            return
        try:
            if entry:
                outdated = not has_content(found, entry.stamp.size, entry.sha256)
            else:
                outdated = target.stat().st_mtime_ns < os.stat(found).st_ctime_ns
            if outdated:
                target.unlink()
                self._manifest.remove(name)
        except OSError as error:
            raise OutputError(
                f"the old text {target} cannot be removed: {error.strerror}"
            ) from None

    def _names(self, found: Listed) -> tuple[Path, Path]:
        source = located(found.path)
        return source, text_name(source, self._base, self._ending)

    def _obstacle(self, source: Path, target: Path, entry: Entry | None) -> str | None:
        """Why this source's text may not take the place of what is there."""
        if Path(os.path.realpath(target)) != target:
            return f"{target} is behind a symlink; remove the link, or use another --out"
        if not os.path.exists(target):
            return None
        if not os.path.isfile(target):
            return f"{target} is no regular file; remove it, or use another --out"
        if entry and not _is_same_file(entry.source, source) and not is_gone(str(entry.source)):
            return f"{target} is the text of {entry.source}, not of {source}; use another --out"
        among_inputs = target.parent == source.parent or self._inputs_inside.intersection(
            (target, *target.parents)
        )
        if among_inputs and not entry:
            return f"{target} is one of the documents; move it away, or use another --out"
        return None

    def _is_too_open(self, name: Path, access: Access) -> bool:
        with suppress(OSError):
            status = (self.folder / name).lstat()
            return bool(status.st_mode & 0o066 & ~access.mode_in(status.st_gid))
        return True

    def _remove_temporaries(self) -> None:
        """With no entries yet, nothing tells in which folders a run was killed."""
        folders = {(self.folder / name).parent for name in self._manifest.unfinished()}
        for folder in [self.folder] if self.is_new else folders:
            for found in Walker().walk(str(folder)):
                if is_temporary(os.path.basename(found)):
                    with suppress(OSError):
                        os.unlink(found)
