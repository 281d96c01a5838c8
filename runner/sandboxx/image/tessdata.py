"""Finding the OCR models that go into the image."""

import glob
import os
from pathlib import Path

from sandboxx.image.recipe import short_hash
from sandboxx.model.errors import ConfigError

SYSTEM_FOLDERS = (
    "/usr/share/tesseract-ocr/*/tessdata",  # Debian, Ubuntu
    "/usr/share/tesseract/tessdata",  # Fedora
    "/usr/share/tessdata",  # Arch, openSUSE
    "/opt/homebrew/share/tessdata",
    "/usr/local/share/tessdata",  # Homebrew on Intel, and builds from source
    "/home/linuxbrew/.linuxbrew/share/tessdata",
)


def _models_in(folder: Path) -> list[Path]:
    """Some distributions keep the models for whole scripts in a folder of their own."""
    paths = (*folder.glob("script/*.traineddata"), *folder.glob("*.traineddata"))
    by_name = {path.name: path for path in paths if os.path.isfile(path)}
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
    stats = ((path.name, path.stat()) for path in found)
    return short_hash(*(f"{name} {s.st_size} {s.st_mtime_ns}" for name, s in stats))
