"""What an engine is, and what all engines start."""

import signal
from abc import ABC, abstractmethod
from typing import NamedTuple, Self

from sandboxx.config.settings import Settings
from sandboxx.image.places import PYTHON, STARTING
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.protocol.fields import Fields
from sandboxx_guest.shared.text import one_line

START_SECONDS = 60


def command(*, preload: bool, address_space: int = 0, threads: int = 0) -> list[str]:
    """The supervisor's command line. It sets these rlimits where no cgroup does the work."""
    arguments = (int(preload), address_space, threads)
    return [*PYTHON, STARTING.format("supervisor"), *map(str, arguments)]


class Limits(NamedTuple):
    memory: int
    cpus: float
    pids: int

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.memory, settings.cpus, settings.pids)


class Box(ABC):
    """One started sandbox."""

    _stderr = b""

    @abstractmethod
    def transfer(self, outgoing: memoryview, seconds: float) -> tuple[int, bytes | None]:
        """Wait at most this long to write to its stdin or read from its stdout.

        Returns how much was written, and what was read: None for nothing yet, empty at the end.
        """

    @abstractmethod
    def wait(self) -> int:
        """The supervisor's exit status (128 + n for a signal), once its output has ended."""

    @abstractmethod
    def destroy(self) -> None:
        """Stop it and leave nothing behind."""

    @abstractmethod
    def missing_limits(self, hello: Fields) -> list[str]:
        """The limits that were asked for and are not in force."""

    def begin(self, seconds: float) -> None:  # noqa: B027
        """A job is about to be sent, which has this long."""

    def ran_out_of_memory(self, status: int, peak: int) -> bool:
        """For a reader that died unasked. In a container, only the kernel can send it SIGKILL."""
        return status == -signal.SIGKILL

    @property
    def is_gone(self) -> bool:
        """Whether it has ended by itself, so that `destroy` waits for nothing."""
        return False

    def keep_stderr(self, untrusted: bytes) -> None:
        self._stderr = (self._stderr + untrusted)[-1000:]

    def complaint(self) -> str:
        """The last line on its stderr."""
        return one_line(self._stderr.decode(errors="replace").strip().rpartition("\n")[2])

    def verify(self, hello: Fields) -> None:
        """Refuse a sandbox that lacks a protection."""
        in_force = {
            "a user other than root": hello.take("uid", int) != 0,
            "dropped capabilities": hello.take("capabilities", int) == 0,
            "the ban on new privileges": hello.flag("no_new_privileges"),
            "a read-only root": hello.flag("read_only"),
        }
        missing = [name for name in in_force if not in_force[name]] + self.missing_limits(hello)
        if missing:
            raise EngineError(
                f"the engine does not enforce {', '.join(missing)}; run `sandboxx doctor`"
            )


def within(hello: Fields, key: str, most: float) -> bool:
    return hello.has(key) and hello.take(key, int, float) <= most


class Engine(ABC):
    name: str

    @abstractmethod
    def prepare(self, deadline: Deadline) -> str:
        """Have the image ready, building it if allowed. Returns a name that tells its content."""

    @abstractmethod
    def launch(self, limits: Limits, *, preload: bool) -> Box:
        """Start a sandbox from the prepared image. Safe across threads."""

    @abstractmethod
    def describe(self) -> str:
        """Where documents go and what limits them, for the doctor."""

    @abstractmethod
    def image(self) -> str:
        """The prepared image, as `--image` takes it."""

    def expect(self, format_name: str) -> None:  # noqa: B027
        """A file of this format has been read, so more may come."""

    def memory(self) -> int | None:
        """The bytes of memory that all its sandboxes share, where that is not this host's."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of what `prepare` holds."""

    def remove_orphans(self) -> list[str]:
        """Remove the sandboxes that dead runs have left, and name them."""
        return []

    def remove_outdated_images(self) -> list[str]:
        return []
