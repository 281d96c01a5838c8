"""Where below --out each input's text goes. No two inputs of a batch share a text file.

A file gets an ending such as ".txt" added. A folder whose name could be taken for a text file's,
for the manifest's folder, or for the "_" that stands for the root of the filesystem, gets "_"
added. A name that is too long, or could be taken for one that was, is cut and ends in its hash.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

OWN_FOLDER = ".sandboxx"

_SHORTENED = re.compile(r"~[0-9a-f]{32}_?\Z")
_LONGEST_NAME = 255


def located(path: str) -> Path:
    """Where a path leads, but under its own name if it is a link to a file."""
    if os.path.isdir(path):
        return Path(os.path.realpath(path))
    folder, name = os.path.split(path)
    return Path(os.path.realpath(folder), name)


def common_folder(paths: Sequence[str]) -> Path:
    folders = [located(path) if os.path.isdir(path) else located(path).parent for path in paths]
    return Path(os.path.commonpath(folders))


def _fitting(name: str, ending: str) -> str:
    encoded = os.fsencode(name)
    if len(encoded) + len(ending) <= _LONGEST_NAME and not _SHORTENED.search(name):
        return name + ending
    start = encoded[:200].decode(errors="ignore")
    return f"{start}~{hashlib.sha256(encoded).hexdigest()[:32]}{ending}"


def text_name(source: Path, base: Path, ending: str) -> Path:
    """Its path below `base`, with the ending. What lies outside `base` goes below "_"."""
    inside = source.parent.is_relative_to(base)
    *folders, name = source.relative_to(base if inside else "/").parts
    ambiguous = re.compile(rf"(\A|\A{re.escape(OWN_FOLDER)}|{re.escape(ending)})_*\Z")
    folders = [_fitting(part, "_" if ambiguous.search(part) else "") for part in folders]
    return Path("" if inside else "_", *folders, _fitting(name, ending))
