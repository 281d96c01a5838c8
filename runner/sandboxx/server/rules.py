"""The rules by which clients are served, and the refusal of those who do not meet them."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Rules:
    token: bytes | None = field(repr=False)
    anonymous: bool  # whether clients on other hosts may do without a token
    allow_layout: bool
    queue: int
    spool: int
    deadline: float
    client_timeout: float


class Refusal(Exception):
    """A request that gets no result. `reason` is for programs, `message` for people."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        self.status = status
        self.reason = reason
        self.message = message


def bad_request(message: str) -> Refusal:
    return Refusal(400, "bad_request", message)


def gone() -> Refusal:
    """Nobody receives this one. Its status, which is nginx's, shows in the metrics."""
    return Refusal(499, "gone", "the client has left")


def no_space(what: str, error: OSError) -> Refusal:
    message = f"the {what} cannot be stored: {error.strerror}; check the server's TMPDIR"
    return Refusal(503, "no_space", message)
