"""The ways in which reading a document ends early."""

import errno
import re
from typing import Literal

# How libraries word a failed allocation when they dress it as a parse error.
_ALLOCATION = re.compile(
    r"\b(m|c|re)alloc\b.*failed|bad_alloc|^unknown error|failed to map segment"
    r"|(out of|insufficient|allocate) memory|memory allocation",
    re.IGNORECASE,
)


class Refusal(Exception):
    """The document is not readable. Only `corrupt` gives the format's next reader a look."""

    def __init__(
        self,
        reason: Literal["unsupported", "corrupt", "encrypted", "too_large", "unsafe"],
        message: str,
    ) -> None:
        super().__init__(message)
        self.reason = reason


class Enough(BaseException):
    """All that was asked for has been sent. No Exception, so that no handler swallows it."""


def password_refusal(password: str | None) -> Refusal:
    return Refusal("encrypted", "the password is wrong" if password else "it needs a password")


def damage_message(error: BaseException) -> str:
    """A library's own words mean little to a user, so they only follow ours."""
    return f"it is cut off or damaged ({str(error)[:200] or type(error).__name__})"


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, Refusal):
        return False
    if isinstance(error, OSError) and error.errno == errno.ENOMEM:
        return True
    return isinstance(error, MemoryError) or bool(_ALLOCATION.search(str(error)[:200]))


def is_damage(error: BaseException) -> bool:
    """Whether the error says that what was being read is broken, so that reading may go on.

    A Rust panic counts, though it is no Exception.
    """
    if isinstance(error, Refusal):
        return error.reason == "corrupt"
    return not isinstance(error, Enough | ImportError) and not is_out_of_memory(error)
