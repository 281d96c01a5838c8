"""Whether memory was refused to a library that only logs it and goes on.

What it logs quotes the document, so the words prove nothing. The C library's `errno` does.
"""

import ctypes
import errno

_location = ctypes.CDLL(None).__errno_location
_location.restype = ctypes.POINTER(ctypes.c_int)


def forget_failures() -> None:
    _location()[0] = 0


def allocation_failed() -> bool:
    """Ask at once, before another call into the system can fail."""
    return bool(_location()[0] == errno.ENOMEM)
