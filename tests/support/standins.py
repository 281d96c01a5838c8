"""Images whose PDF readers misbehave on request. None of this is in the shipped image.

A stand-in document carries Python code. The stand-in image runs it in the reader's process, after
the real confinement, with `out`, `document` and the `reader`'s name at hand. Every other document
goes to the real reader.
"""

import hashlib
import os
import shutil
import textwrap
from contextlib import contextmanager
from pathlib import Path

from sandboxx.image import roots
from sandboxx.model.deadline import Deadline
from sandboxx.sandbox.engines.docker import build as docker_build
from sandboxx.sandbox.engines.docker.daemon import Daemon

GUEST = "opt/sandboxx/sandboxx_guest"
_MARK = b"%PDF-1.7 stand-in\n"
_PRELUDE = """
import ctypes, json, os, signal, sys, time
from sandboxx_guest.shared import wire
from sandboxx_guest.output.blocks import *
from sandboxx_guest.shared.errors import Refusal

def send(data):
    while data:
        data = data[os.write(3, data):]

def record(kind, payload=b"", **fields):
    payload = json.dumps(fields).encode() if fields else payload
    send(wire.HEADER.pack(kind, len(payload)) + payload)

def pages(*texts):
    for number in out.pages(len(texts)):
        text = texts[number - 1]
        with out.page(number):
            out.add([Paragraph(text() if callable(text) else text)])

def hang():
    time.sleep(3600)

def eat():
    held = []
    while True:
        held.append(b"x" * (1 << 24))

def segfault():
    ctypes.string_at(0)
"""
_READER = """
import importlib

def read(document, out):
    if not document.data.startswith({mark!r}):
        return importlib.import_module("sandboxx_guest.readers.{module}").read(document, out)
    code = document.data.partition(b"\\0")[0][len({mark!r}):].decode()
    exec({prelude!r} + code, {{"out": out, "document": document, "reader": {name!r}}})
"""
SECRET = "PREVIOUS-SECRET "
# The needle is never whole in the searcher's own memory: it looks for the halves side by side.
_SEARCH = """
import re
needle = re.compile(b"PREVIOUS-[S]ECRET|SEARCHER-[O]WN")
found = set()
def look(data):
    found.update(match[0][:8].decode() for match in needle.finditer(data))
for line in open("/proc/self/maps").read().splitlines():
    span, mode, *rest = line.split()
    start, end = (int(edge, 16) for edge in span.split("-"))
    if mode.startswith("rw"):
        look((ctypes.c_char * (end - start)).from_address(start))
files = 0
for folder, below, names in os.walk("/"):
    below[:] = [n for n in below if os.path.join(folder, n) not in ("/sys", "/proc/sys")]
    for path in (os.path.join(folder, name) for name in names):
        try:
            if not path.startswith(("/opt/", "/lib")) or os.stat(path).st_mtime > {began}:
                file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                try:
                    look(os.read(file, 1 << 20))
                    files += 1
                finally:
                    os.close(file)
        except OSError:
            pass
others = [name for name in os.listdir("/proc") if name.isdigit() and int(name) != os.getpid()]
pages(json.dumps([sorted(found), files > 20, others, os.getpid()]))  # SEARCHER-OWN
"""
_MODULES = {"pymupdf": "pdf.reader", "pdf_oxide": "pdf.oxide", "liteparse": "pdf.layout"}


def standin(code):
    """A document that makes each reader run this code. Bytes after a NUL are ignored."""
    return _MARK + textwrap.dedent(code).encode() + b"\n"


def searcher(began):
    """A document whose reader looks for SECRET in its memory, and in files newer than this time.

    Its text is JSON: what it found, whether it saw files, the other processes, and its own id.
    It always finds the word SEARCHER, which shows that the search works.
    """
    return standin(_SEARCH.format(began=began))


def real_root():
    return roots.ensure(True, Deadline())


def reader_files():
    table = (real_root() / GUEST / "shared/formats.py").read_text()
    table += '\nREADERS["pdf"] = {name: "standin_" + name for name in READERS["pdf"]}\n'
    table += 'SPECIAL_READERS["liteparse"] = "standin_liteparse"\n'
    files = {f"{GUEST}/shared/formats.py": table}
    for name, module in _MODULES.items():
        source = _READER.format(mark=_MARK, module=module, prelude=_PRELUDE, name=name)
        files[f"{GUEST}/readers/standin_{name}.py"] = source
    return files


@contextmanager
def derived_root(files):
    """The real root, in hard links, with some files replaced."""
    key = hashlib.sha256(repr((real_root(), files, os.getpid())).encode()).hexdigest()[:12]
    root = roots.home() / f"test-{key}"
    shutil.copytree(real_root(), root, copy_function=os.link)
    try:
        for name, content in files.items():
            path = root / name
            for stale in (path, *path.parent.glob(f"__pycache__/{path.stem}.*")):
                stale.unlink(missing_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            path.chmod(0o644)
        yield root
    finally:
        shutil.rmtree(root)


@contextmanager
def imported(root: Path):
    """The root as an image of the daemon that the environment names."""
    daemon = Daemon()
    name = docker_build.from_root(daemon, root, Deadline())
    try:
        yield name
    finally:
        with daemon.client() as api:
            api.remove_image(name, force=True)
