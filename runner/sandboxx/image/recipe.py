"""The files that an image is made from, and the names that follow from them."""

import functools
import hashlib
import os
import re
import sys
from pathlib import Path

import sandboxx_guest
from sandboxx.config.settings import Settings
from sandboxx.image import tessdata

LABEL = "sandboxx.image"
# These mark nameless images: the layer that releases share, and the Containerfile's first stage.
SHARED_LABEL = "sandboxx.shared"
STAGE_LABEL = "sandboxx.stage"
REPOSITORY = "sandboxx"
DEFAULT_BASE = "docker.io/library/python:3.13-slim"

GUEST = Path(sandboxx_guest.__file__).parent
_PACKAGED = Path(__file__).parent.parent / "_recipe"
FOLDER = _PACKAGED if _PACKAGED.is_dir() else GUEST.parent.parent  # a wheel, or else a checkout
_FILES = ("Containerfile", "image/assemble.py", "image/seccomp_rules.py", "image/requirements.txt")


def _paths() -> dict[str, str]:
    """Every run lists and hashes these, for which pathlib is too slow."""
    paths, start = {name: str(FOLDER / name) for name in _FILES}, len(str(GUEST.parent))
    for folder, below, names in os.walk(GUEST):
        below[:] = set(below) - {"__pycache__"}
        sources = (f"{folder}/{name}" for name in names if name.endswith(".py"))
        paths |= {f"image{path[start:]}": path for path in sources}
    return dict(sorted(paths.items()))


def files() -> dict[str, Path]:
    """Each file, by its name in a build context."""
    return {name: Path(path) for name, path in _paths().items()}


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]


@functools.cache
def digest() -> str:
    """The readers' version: it changes with the guest's code and with the lock."""
    content = hashlib.sha256()
    for name, path in _paths().items():
        file = os.open(path, os.O_RDONLY)
        content.update(b"%b\0%b\0" % (os.fsencode(name), os.read(file, os.fstat(file).st_size)))
        os.close(file)
    return content.hexdigest()[:16]


def base_digest() -> str:
    """The same for all but the guest."""
    return short_hash(*(hashlib.sha256((FOLDER / n).read_bytes()).hexdigest() for n in _FILES))


def portable_name(base: str, ocr_data: Path | None = None) -> str:
    data = tessdata.digest(tessdata.models(ocr_data))
    return f"{REPOSITORY}:{short_hash(digest(), base, data, str(ocr_data is None))}"


def is_own_name(name: str) -> bool:
    return bool(re.fullmatch(rf"{REPOSITORY}:[0-9a-f]{{16}}", name))


def tells_content(name: str) -> bool:
    """Whether the name cannot move to another image, as a tag can."""
    return is_own_name(name) or "sha256:" in name


def base_for(settings: Settings, endpoint: str) -> str | None:
    """The Containerfile's base, or None where the host's own Python can run on the engine."""
    local = sys.platform == "linux" and endpoint.startswith("unix:")
    return settings.base or (None if local else DEFAULT_BASE)
