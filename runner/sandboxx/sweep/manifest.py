"""Judging a folder of documents against what is expected of each."""

import os
import tomllib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from sandboxx.files.listing import OwnFiles, Walker
from sandboxx.files.source import Listed
from sandboxx.model.errors import ConfigError, InputError
from sandboxx.model.result import FAILURES, REFUSALS, Child, Result
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.text import one_line

_OUTCOMES = ("ok", *REFUSALS, *FAILURES, "unreadable", "failed")
_KEYS = {
    "attacks": str,
    "outcomes": list,
    "child_outcomes": list,
    "contains": list,
    "max_attempts": int,
}
_HOSTS_WARNINGS = ("truncated", "recovered", "layout_skipped")
_FINDINGS = (*wire.ACTIVE_KINDS, *wire.WARNING_CODES, *_HOSTS_WARNINGS, *_OUTCOMES[1:])


def _children(result: Result) -> Iterator[tuple[str, Child]]:
    """Each with the words that name it."""
    for number, child in enumerate(result.children, 1):
        yield f"its child {child.name or number}", child


@dataclass(frozen=True)
class Expectation:
    """An outcome is "ok", a reason, or a status that stands for all of its reasons."""

    outcomes: Sequence[str]
    child_outcomes: Sequence[str] = _OUTCOMES
    contains: Sequence[str] = ()
    max_attempts: int | None = None
    attacks: str = ""

    def miss(self, result: Result) -> str | None:
        if not {result.status, result.reason} & set(self.outcomes):
            got = "it was read" if result.status == "ok" else result.message
            return f"expected {' or '.join(self.outcomes)}, but {got}"
        for name, child in _children(result):
            if not {child.status, child.reason} & set(self.child_outcomes):
                return f"{name} ended as {child.reason or 'ok'}: {child.message or 'it was read'}"
        absent = [phrase for phrase in self.contains if phrase not in result.text]
        if result.status == "ok" and absent:
            return f"the text lacks {absent[0]!r}"
        if self.max_attempts is not None and len(result.attempts) > self.max_attempts:
            return f"it took {len(result.attempts)} attempts, not {self.max_attempts} at most"
        return None


_NO_FAILURE = Expectation(("ok", "unreadable"), ("ok", "unreadable"))


@dataclass(frozen=True)
class Row:
    file: str
    status: str
    outcome: str
    attempts: int
    seconds: float
    peak_memory: int | None
    miss: str | None
    children: int
    unread_children: int  # the failed ones too
    failed_children: int
    truncated: bool  # so there may be more children than were counted


def _expectation(entry: Any) -> Expectation:
    if not isinstance(entry, dict) or not entry.get("outcomes"):
        raise ValueError('needs outcomes, in a table with a quoted name: ["a.pdf"]')
    for key, value in entry.items():
        if key not in _KEYS:
            raise ValueError(f"has the key {key}; the keys are {', '.join(_KEYS)}")
        if type(value) is not _KEYS[key]:
            raise ValueError(f"has a {key} that is no {_KEYS[key].__name__}")
    named = (*entry["outcomes"], *entry.get("child_outcomes", ()))
    if wrong := [word for word in named if word not in _OUTCOMES]:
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


def parse_findings(lists: Sequence[str]) -> set[str]:
    """What --fail-on names. An empty list is refused, or an unset variable would open the gate."""
    names = {word.strip().lower() for listed in lists for word in listed.strip(", ").split(",")}
    if wrong := names.difference(_FINDINGS):
        raise ConfigError(
            f"--fail-on cannot be {min(wrong)[:60]!r}: expected some of {','.join(_FINDINGS)}"
        )
    return names


def _finding(result: Result, unwanted: Collection[str]) -> str | None:
    files: list[tuple[str, Result | Child]] = [("it", result), *_children(result)]
    for name, file in files:
        for item in file.active:
            if item.kind in unwanted:
                return f"{name} has {item.kind}: {item.detail}"
        if file.status in unwanted or file.reason in unwanted:
            return f"{name} ended as {file.reason}: {file.message}"
        for notice in file.warnings:
            if notice.code in unwanted:
                return f"{name} has the warning {notice.code}: {notice.message}"
    return None


def inputs(folder: str, manifest: dict[str, Expectation], own: OwnFiles) -> list[Listed]:
    """Every file in the folder but the sweep's `own`, and those that the manifest lacks there."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is no folder; check the path")
    found = [file for file in Walker().walk(folder) if file not in own]
    absent = set(manifest) - {os.path.relpath(file, folder) for file in found}
    found += [
        Listed(os.path.join(folder, name), problem="it is missing") for name in sorted(absent)
    ]
    if not found:  # or a wrong path would pass in CI for ever
        raise InputError(f"{folder} holds no files; check the path")
    return found


def judge(
    name: str, result: Result, manifest: dict[str, Expectation], unwanted: Collection[str]
) -> Row:
    """Time and memory are those of the whole tree, and the attempts are the document's own."""
    attempts = [*result.attempts, *(item for child in result.children for item in child.attempts)]
    peaks = [attempt.peak_memory for attempt in attempts if attempt.peak_memory]
    return Row(
        file=name,
        status=result.status,
        outcome=result.reason or "ok",
        attempts=len(result.attempts),
        seconds=round(sum(attempt.seconds for attempt in attempts), 3),
        peak_memory=max(peaks, default=None),
        miss=manifest.get(name, _NO_FAILURE).miss(result) or _finding(result, unwanted),
        children=len(result.children),
        unread_children=sum(child.status != "ok" for child in result.children),
        failed_children=sum(child.status == "failed" for child in result.children),
        truncated=result.truncated,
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
