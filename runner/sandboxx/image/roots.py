"""The host route: root filesystems assembled from this Python, kept in a folder.

A root is named by a hash of the recipe, the OCR models and every host file copied into it. A stamp
remembers those files' sizes and times, so that an ordinary run needs only to stat them.
"""

import fcntl
import hashlib
import json
import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sandboxx.image import places, recipe, tessdata
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError

log = logging.getLogger("sandboxx")


def home() -> Path:
    return Path(places.home())


def _stamp(models: list[Path]) -> Path:
    python = os.path.realpath(sys.executable)
    key = recipe.short_hash(recipe.digest(), python, tessdata.digest(models))
    return home() / f"stamp-{key}.json"


def _state(paths: list[str]) -> str:
    return recipe.short_hash(*(f"{s.st_size} {s.st_mtime_ns}" for s in map(os.stat, paths)))


def _valid(stamp_file: Path) -> dict[str, Any] | None:
    try:
        stamp: dict[str, Any] = json.loads(stamp_file.read_bytes())
        return stamp if stamp["state"] == _state(stamp["inputs"]) and stamp["root"] else None
    except (OSError, ValueError, KeyError):
        return None


def _current(models: list[Path]) -> Path | None:
    return home() / str(stamp["root"]) if (stamp := _valid(_stamp(models))) else None


def _alike(base: str, data: str) -> dict[str, Any] | None:
    """The stamp of a root that differs only in the guest, or failing that in the models too."""
    stamps = filter(None, map(_valid, home().glob("stamp-*.json")))
    alike = (s for s in stamps if s.get("base") == base and (home() / s["root"]).is_dir())
    return max(alike, key=lambda stamp: stamp.get("data") == data, default=None)


def image_name(root: Path) -> str:
    return f"{recipe.REPOSITORY}:{root.name.removeprefix('root-')}"


def current_name(ocr_data: Path | None = None) -> str | None:
    """The image's name, if it has been built and none of its inputs has changed since."""
    return image_name(root) if (root := _current(tessdata.models(ocr_data))) else None


@contextmanager
def build_lock(deadline: Deadline) -> Iterator[None]:
    """Two first runs at once take turns, and the second finds the work done."""
    try:
        if not home().is_dir():
            home().mkdir(parents=True, exist_ok=True)
            home().chmod(0o755)
        with open(home() / "lock", "wb", opener=lambda p, f: os.open(p, f, 0o600)) as lock:
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    deadline.check()
                    time.sleep(0.1)
            yield
    except OSError as error:
        raise EngineError(
            f"the image cannot be built in {home()}: {error.strerror or error};"
            " set SANDBOXX_IMAGE_DIR to a folder with 1 GB free"
        ) from None


def _assemble(models: list[Path], deadline: Deadline) -> Path:
    from sandboxx.image.steps import run_step

    log.warning("building the sandbox image, once")
    work = home() / "building"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    try:
        command: list[str | Path] = [sys.executable, recipe.FOLDER / "image/assemble.py"]
        command += [work / "root", "--guest", recipe.GUEST, "--inputs", work / "inputs"]
        data = tessdata.digest(models)
        base = recipe.short_hash(recipe.base_digest(), os.path.realpath(sys.executable))
        if alike := _alike(base, data):
            other = home() / alike["root"]
            shared = [other / "opt/sandboxx/tessdata" / model.name for model in models]
            sources = shared if alike.get("data") == data else models
            run_step([*command, "--like", other, "--models", *sources], deadline)
            inputs, content = alike["inputs"], alike["content"]
        else:
            run_step([*command, "--models", *models], deadline)
            inputs = sorted(json.loads((work / "inputs").read_bytes()))
            hashes = (hashlib.sha256(Path(path).read_bytes()).hexdigest() for path in inputs)
            content = recipe.short_hash(*hashes)
        root = home() / f"root-{recipe.short_hash(recipe.digest(), content, data)}"
        if not root.exists():
            (work / "root").rename(root)
        stamp = {"root": root.name, "inputs": inputs, "state": _state(inputs)}
        stamp |= {"base": base, "content": content, "data": data}
        (work / "stamp").write_text(json.dumps(stamp))
        (work / "stamp").replace(_stamp(models))
        return root
    finally:
        shutil.rmtree(work, ignore_errors=True)


def ensure(may_build: bool, deadline: Deadline, ocr_data: Path | None = None) -> Path:
    models = tessdata.models(ocr_data)
    if (root := _current(models)) and root.is_dir():
        return root
    if not may_build:
        raise EngineError("the image is not built; run `sandboxx image build`")
    with build_lock(deadline):
        if (root := _current(models)) and root.is_dir():
            return root
        return _assemble(models, deadline)


def hold(root: Path) -> int:
    """Keep `remove_outdated` away from a root for as long as the returned descriptor is open."""
    descriptor = os.open(root, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def remove_outdated(keep: str | None, ocr_data: Path | None) -> list[str]:
    if not home().is_dir():
        return []
    removed = []
    models = tessdata.models(ocr_data)
    with build_lock(Deadline()):
        for root in set(home().glob("root-*")) - {_current(models), Path(keep or "").resolve()}:
            descriptor = os.open(root, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(home() / "building", ignore_errors=True)
                shutil.rmtree(root.rename(home() / "building"))  # never half a root by its name
                removed.append(f"root {root}")
            except BlockingIOError:
                pass
            finally:
                os.close(descriptor)
        for stamp in set(home().glob("stamp-*.json")) - {_stamp(models)}:
            if not (home() / json.loads(stamp.read_bytes())["root"]).exists():
                stamp.unlink()
    return removed
