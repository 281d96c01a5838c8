"""The host's side of the warm template: a process inside bubblewrap that forks sandboxes."""

import _socket
import json
import struct
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future

from sandboxx.model.errors import EngineError
from sandboxx.sandbox import bwrap, head_start
from sandboxx.sandbox.engines.base import Limits
from sandboxx.sandbox.engines.bubblewrap.boxes import ForkedBox

# Its forks share one memory layout and one hash seed, so it is renewed after this many, or so long.
MOST_FORKS = 5000
MOST_SECONDS = 3600
_QUIT_SECONDS = 2


class Template:
    """It exits once it is retired and its last fork has ended, or when the host dies."""

    def __init__(self, words: list[str]) -> None:
        self.has_forked = False
        self._forks = 0
        self._born = time.monotonic()
        started: Future[head_start.Started] = Future()

        def keep() -> None:
            """Bubblewrap dies with the thread that started it, so this one stays to its end."""
            try:
                process, orders = head_start.take(words) or bwrap.start_template(words)
            except BaseException as error:
                started.set_exception(error)
            else:
                started.set_result((process, orders))
                process.wait()

        self._keeper = threading.Thread(target=keep, name="sandboxx-template", daemon=True)
        self._keeper.start()
        self._process, self._orders = started.result()

    @property
    def is_running(self) -> bool:
        return self._keeper.is_alive()

    @property
    def is_due(self) -> bool:
        is_old = self._forks >= MOST_FORKS or time.monotonic() - self._born > MOST_SECONDS
        return is_old or not self.is_running or self._orders.fileno() < 0

    def order(
        self,
        box: ForkedBox,
        limits: Limits,
        member_lists: list[int],
        formats: Iterable[str],
        *,
        preload: bool,
    ) -> None:
        """Have it fork for this box, having first imported the readers of these formats."""
        self._forks += 1
        asked = {"address_space": limits.memory, "threads": limits.pids}
        message = json.dumps(asked | {"formats": list(formats), "preload": preload})
        passed = b"".join(struct.pack("i", number) for number in (*box.far_ends, *member_lists))
        try:
            self._orders.sendmsg(
                [message.encode()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, passed)]
            )
        except ConnectionError:
            pass  # the box finds that nobody is at the far end
        except OSError as error:
            raise EngineError(f"no sandbox can be started: {error.strerror}") from None

    def retire(self) -> None:
        if self._orders.fileno() >= 0:
            self._orders.shutdown(_socket.SHUT_WR)  # a fork of the host may hold the socket too
            self._orders.close()

    def close(self) -> None:
        self.retire()
        self._keeper.join(_QUIT_SECONDS)
        self._process.kill()
        self._keeper.join()
