"""Judging a folder of documents against what is expected of each."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from sandboxx.files.listing import Walker
from sandboxx.files.source import Listed
from sandboxx.model.errors import ConfigError, InputError
from sandboxx.model.result import FAILURES, REFUSALS, Result
from sandboxx_guest.shared.text import one_line

_OUTCOMES = ("ok", *REFUSALS, *FAILURES, "unreadable", "failed")
_KEYS = {"attacks": str, "outcomes": list, "contains": list, "max_attempts": int}


@dataclass(frozen=True)
class Expectation:
    """An outcome is "ok", a reason, or a status that stands for all of its reasons."""

    outcomes: Sequence[str] = ("ok", "unreadable")
    contains: Sequence[str] = ()
    max_attempts: int | None = None
    attacks: str = ""

    def miss(self, result: Result) -> str | None:
        if not {result.status, result.reason} & set(self.outcomes):
            got = "it was read" if result.status == "ok" else result.message
            return f"expected {' or '.join(self.outcomes)}, but {got}"
        absent = [phrase for phrase in self.contains if phrase not in result.text]
        if result.status == "ok" and absent:
            return f"the text lacks {absent[0]!r}"
        if self.max_attempts is not None and len(result.attempts) > self.max_attempts:
            return f"it took {len(result.attempts)} attempts, not {self.max_attempts} at most"
        return None


@dataclass(frozen=True)
class Row:
    file: str
    status: str
    outcome: str
    attempts: int
    seconds: float
    peak_memory: int | None
    miss: str | None


def _expectation(entry: Any) -> Expectation:
    if not isinstance(entry, dict) or not entry.get("outcomes"):
        raise ValueError('needs outcomes, in a table with a quoted name: ["a.pdf"]')
    for key, value in entry.items():
        if key not in _KEYS:
            raise ValueError(f"has the key {key}; the keys are {', '.join(_KEYS)}")
        if type(value) is not _KEYS[key]:
            raise ValueError(f"has a {key} that is no {_KEYS[key].__name__}")
    if wrong := [word for word in entry["outcomes"] if word not in _OUTCOMES]:
        raise ValueError(f"has the outcome {wrong[0]}; the outcomes are {', '.join(_OUTCOMES)}")
    if not all(isinstance(phrase, str) for phrase in entry.get("contains", ())):
        raise ValueError("has a phrase in contains that is not quoted")
    return Expectation(**entry)


def load_manifest(path: str) -> dict[str, Expectation]:
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"manifest {path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(f"manifest {path} is not TOML in UTF-8: {error}") from None
    manifest = {}
    for name, entry in table.items():
        try:
            manifest[os.path.normpath(name)] = _expectation(entry)
        except ValueError as error:
            raise ConfigError(f"{name} in {path} {error}") from None
    return manifest


def inputs(folder: str, manifest: dict[str, Expectation], own: Sequence[str]) -> list[Listed]:
    """Every file in the folder but the sweep's `own`, and those that the manifest lacks there."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is no folder; check the path")
    left_out = {os.path.realpath(path) for path in own}
    found = [file for file in Walker().walk(folder) if os.path.realpath(file) not in left_out]
    absent = set(manifest) - {os.path.relpath(file, folder) for file in found}
    found += [
        Listed(os.path.join(folder, name), problem="it is missing") for name in sorted(absent)
    ]
    if not found:  # or a wrong path would pass in CI for ever
        raise InputError(f"{folder} holds no files; check the path")
    return found


def judge(name: str, result: Result, manifest: dict[str, Expectation]) -> Row:
    peaks = [attempt.peak_memory for attempt in result.attempts if attempt.peak_memory]
    return Row(
        file=name,
        status=result.status,
        outcome=result.reason or "ok",
        attempts=len(result.attempts),
        seconds=round(sum(attempt.seconds for attempt in result.attempts), 3),
        peak_memory=max(peaks, default=None),
        miss=manifest.get(name, Expectation()).miss(result),
    )


def _attribute(text: str) -> str:
    return quoteattr(one_line(text).replace("\ufffe", "").replace("\uffff", ""))


def junit(rows: Sequence[Row]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n'
    yield (
        f'<testsuite name="sandboxx sweep" tests="{len(rows)}" errors="0"'
        f' failures="{sum(bool(row.miss) for row in rows)}"'
        f' time="{sum(row.seconds for row in rows):.3f}">\n'
    )
    for row in rows:
        yield f'<testcase classname="sweep" name={_attribute(row.file)} time="{row.seconds}">'
        if row.miss:
            yield f'<failure type="{row.outcome}" message={_attribute(row.miss)}/>'
        yield "</testcase>\n"
    yield "</testsuite>\n</testsuites>\n"
