"""Finding the OCR models that go into the image."""

import glob
import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sandboxx.model.errors import ConfigError

SYSTEM_FOLDERS = (
    "/usr/share/tesseract-ocr/*/tessdata",  # Debian, Ubuntu
    "/usr/share/tesseract/tessdata",  # Fedora
    "/usr/share/tessdata",  # Arch, openSUSE
    "/opt/homebrew/share/tessdata",
    "/usr/local/share/tessdata",  # Homebrew on Intel, and builds from source
    "/home/linuxbrew/.linuxbrew/share/tessdata",
)
AUTOMATIC = ("osd", "Latin", "Cyrillic", "HanS")
_INSTALL = {
    "apt-get": "sudo apt-get install tesseract-ocr-osd tesseract-ocr-script-latn"
    " tesseract-ocr-script-cyrl tesseract-ocr-script-hans",
    "dnf": "sudo dnf install tesseract-osd tesseract-script-latin tesseract-script-cyrillic"
    " tesseract-script-hans",
    "brew": "brew install tesseract-lang",
}


def _models_in(folder: Path) -> list[Path]:
    """Some distributions keep the models for whole scripts in a folder of their own."""
    by_name: dict[str, Path] = {}
    for place in (folder / "script", folder):
        with suppress(OSError), os.scandir(place) as entries:
            models = (e for e in entries if e.name.endswith(".traineddata") and e.is_file())
            by_name |= {entry.name: Path(entry) for entry in models}
    return [by_name[name] for name in sorted(by_name)]


def models(chosen: Path | None) -> list[Path]:
    """Those of the chosen folder, or else of the system's, which may have none."""
    if chosen is None:
        folders = (f for pattern in SYSTEM_FOLDERS for f in sorted(glob.glob(pattern))[::-1])
        return next(filter(None, (_models_in(Path(folder)) for folder in folders)), [])
    if not os.path.isdir(chosen) or not (found := _models_in(chosen.absolute())):
        raise ConfigError(f"tessdata {chosen} is not a folder that holds *.traineddata files")
    if unreadable := [path for path in found if not os.access(path, os.R_OK)]:
        raise ConfigError(f"tessdata {unreadable[0]} cannot be read; check its permissions")
    return found


def digest(found: list[Path]) -> str:
    """From sizes and times: every run asks, and the models are too large to read that often."""
    states = [(path.name, (s := path.stat()).st_size, s.st_mtime_ns) for path in found]
    return hashlib.sha256(ascii(states).encode()).hexdigest()[:16]


def missing(names: Iterable[str]) -> list[str]:
    """Which of the models that OCR picks by itself are not among these files."""
    present = {name.removesuffix(".traineddata") for name in names}
    return [model for model in AUTOMATIC if model not in present]


def install_command() -> str:
    """For this system's package manager, or else for Debian's."""
    return _INSTALL[next(filter(shutil.which, _INSTALL), "apt-get")]
