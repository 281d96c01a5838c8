"""The ways in which reading a document ends early.

An error is judged by its type and by where it was raised. Its words may be the document's.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

Reason = Literal["unsupported", "corrupt", "encrypted", "too_large", "unsafe"]

# From a line of our own, these mean that the line is wrong. From inside a library they are how it
# trips over its input.
_MISTAKES = (
    *(NameError, TypeError, AttributeError, AssertionError, NotImplementedError),
    *(LookupError, ArithmeticError, StopIteration, RecursionError),
)


class Refusal(Exception):
    """The document is not readable. Only `corrupt` gives the format's next reader a look."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Locked(Refusal):
    """The right password would open it."""

    def __init__(self, password: str | None) -> None:
        super().__init__(
            "encrypted", "the password is wrong" if password else "it needs a password"
        )


class Enough(BaseException):
    """All that was asked for has been sent. No Exception, so that no handler swallows it."""


@contextmanager
def following_offsets(what: str) -> Iterator[None]:
    """Around code that indexes by the file's own numbers, where one out of range is its fault."""
    try:
        yield
    except (IndexError, OverflowError):
        raise Refusal("corrupt", f"{what} is cut off or broken") from None


def damage_message(error: BaseException) -> str:
    """A library's own words mean little to a user, so they only follow ours."""
    return f"it is cut off or damaged ({str(error)[:200] or type(error).__name__})"


def is_out_of_memory(error: BaseException) -> bool:
    """Code that calls a library with its own way of saying so raises MemoryError for it."""
    return isinstance(error, MemoryError) or (
        isinstance(error, OSError) and error.errno == errno.ENOMEM
    )


def _raised_by_us(error: BaseException) -> bool:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return not trace or trace.tb_frame.f_globals.get("__name__", "").startswith("sandboxx_guest")


def is_damage(error: BaseException) -> bool:
    """Whether the error says that what was being read is broken, so that reading may go on.

    A Rust panic counts, though it is no Exception.
    """
    if isinstance(error, Refusal):
        return error.reason == "corrupt"
    if isinstance(error, Enough | ImportError | SystemExit | KeyboardInterrupt):
        return False
    if isinstance(error, _MISTAKES) and _raised_by_us(error):
        return False
    return not is_out_of_memory(error)
