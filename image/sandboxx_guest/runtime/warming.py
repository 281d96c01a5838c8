"""Importing readers in a process that forks, so that its forks need not.

Only a format's first reader is imported, and only by its name in the table. The layout reader and
OCR never are: their libraries start threads, which a fork would lose with their locks held.
"""

import gc
import importlib
import os
from collections.abc import Iterable
from contextlib import suppress

from sandboxx_guest.output.writer import WHOLE
from sandboxx_guest.runtime import inspection, kernel, reading, samples
from sandboxx_guest.shared import formats

COMMON_FORMATS = ("pdf", "docx", "doc", "rtf", "xlsx", "xlsb", "xls", "pptx", "ppt", "odt")

_READINGS = 10  # Python specialises a function's code after some calls

_loaded: set[str] = set()
_rehearsed: set[str] = set()


def _modules(format_name: str) -> list[str]:
    modules = [formats.module_of(format_name, next(iter(formats.READERS[format_name])))]
    if format_name in formats.DETAILS:
        modules.append(f"sandboxx_guest.readers.{formats.DETAILS[format_name]}")
    return modules


def load(format_names: Iterable[str]) -> bool:
    """Whether there was anything new to import."""
    if not (new := [n for n in format_names if n in formats.READERS and n not in _loaded]):
        return False
    _loaded.update(new)
    stdout, null = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)  # libraries print to it
    gc.disable()
    for module in (module for name in new for module in _modules(name)):
        with suppress(Exception):  # the reader that needs it fails in the same way, and says so
            importlib.import_module(module)
    os.dup2(stdout, 1)
    os.close(stdout)
    os.close(null)
    gc.freeze()  # or each fork's collector would touch, and so copy, every page
    gc.enable()
    return True


def rehearse(format_names: Iterable[str]) -> bool:
    """Read the samples of these formats, once. Returns whether there were any new."""
    if not (new := [n for n in format_names if n in formats.READERS and n not in _rehearsed]):
        return False
    _rehearsed.update(new)
    for name in new:
        job = {**WHOLE, "readers": {name: next(iter(formats.READERS[name]))}}
        for sample in [samples.of_format(name)] * _READINGS:
            with suppress(Exception):
                reading.run(sample, job | {"password": None, "hint": ""}, lambda _: None)
    gc.collect()
    gc.freeze()
    return True


def is_fit_to_fork() -> bool:
    """A library may have left a thread running, or memory through which forks could talk."""
    return kernel.has_one_thread() and not inspection.shares_writable_memory()
