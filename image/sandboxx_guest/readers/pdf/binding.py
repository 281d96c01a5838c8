"""MuPDF's extension module, as PyMuPDF ships it, without the Python that is wrapped around it.

Importing that Python costs many times more than reading a small PDF. Its functions only pass their
arguments on under the same names, so all that is needed of it is a class for each type in use.
The classes replace PyMuPDF's own, so that package cannot be used in the same process.
"""

import codecs
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from typing import Any

# Each type that MuPDF hands out, with the fields that are read. Any other is never freed.
_TYPES = {
    "DiagnosticCallback": "",
    "FzBuffer": "",
    "FzColorspace": "",
    "FzCookie": "",
    "FzDevice": "",
    "FzDevice2": "",
    "FzIrect": "",
    "FzMatrix": "a b c d e f",
    "FzOutline": "m_internal",
    "FzOutput": "",
    "FzPixmap": "",
    "FzRect": "x0 y0 x1 y1",
    "FzSeparations": "",
    "FzStextBlock": "",
    "FzStextLine": "m_internal",
    "FzStextBlockIterator": "",
    "FzStextOptions": "",
    "FzStextPage": "",
    "FzStream": "",
    "FzTextSpan": "",
    "PdfAnnot": "m_internal",
    "PdfDocument": "",
    "PdfObj": "",
    "PdfPage": "",
    "fz_location": "page",
    "fz_matrix": "a b c d e f",
    "fz_outline": "title page next down",
    "fz_text": "head",
    "fz_text_item": "x y adv gid ucs",
    "fz_text_span": "font trm len next",
}


class MupdfError(Exception):
    """Any error that MuPDF throws."""


def _import_extensions() -> tuple[Any, Any]:
    package = importlib.util.find_spec("pymupdf")
    if package is None:
        raise ModuleNotFoundError("No module named 'pymupdf'")
    flags = sys.getdlopenflags()
    sys.setdlopenflags(os.RTLD_LAZY)  # of its 15,000 functions, look up those that are called
    sys.modules["pymupdf"] = importlib.util.module_from_spec(package)
    try:
        return importlib.import_module("pymupdf._mupdf"), importlib.import_module("pymupdf._extra")
    finally:
        del sys.modules["pymupdf"]
        sys.setdlopenflags(flags)


def _register(name: str, fields: str) -> None:
    members = {field: property(getattr(mupdf, f"{name}_{field}_get")) for field in fields.split()}
    members["__swig_destroy__"] = getattr(mupdf, f"delete_{name}")
    getattr(mupdf, f"{name}_swigregister")(type(name, (), members))


# The module decodes names and messages with a handler of this name.
codecs.register_error("surrogateescape_mupdf", codecs.replace_errors)
mupdf, extra = _import_extensions()
for _name, _fields in _TYPES.items():
    _register(_name, _fields)
_errors: list[type[Exception]] = [MupdfError] * (mupdf.FZ_ERROR_REPAIRED + 2)
_errors[mupdf.FZ_ERROR_SYSTEM] = MemoryError  # memory is all that it asks of the system
mupdf.internal_set_error_classes(_errors)


class Device:
    """A MuPDF device that passes the named calls to the methods of a subclass."""

    def __init__(self, *calls: str) -> None:
        mupdf.FzDevice2_swiginit(self, mupdf.new_FzDevice2(self))
        for call in calls:
            getattr(mupdf, f"FzDevice2_use_virtual_{call}")(self)


class _Listener:
    def __init__(self, kind: str, hear: Callable[[str], None]) -> None:
        self._print = hear
        mupdf.DiagnosticCallback_swiginit(self, mupdf.new_DiagnosticCallback(self, kind))


_listeners: list[_Listener] = []  # MuPDF holds no reference of its own


def listen(hear: Callable[[str], None]) -> None:
    """Pass each error and warning that MuPDF logs from now on to `hear`."""
    _listeners[:] = [_Listener(kind, hear) for kind in ("error", "warning")]


def take_bytes(buffer: Any) -> bytes:
    """What a buffer holds, which leaves it empty."""
    data: bytes = mupdf.ll_fz_buffer_to_bytes_internal(mupdf.FzBuffer_m_internal_get(buffer), 1)
    return data
