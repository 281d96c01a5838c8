"""The host's side of the warm template: a process inside bubblewrap that forks sandboxes."""

import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from sandboxx.model.errors import EngineError
from sandboxx.sandbox.engines.base import Limits
from sandboxx.sandbox.engines.bubblewrap import process
from sandboxx.sandbox.engines.bubblewrap.boxes import ForkedBox

# Its forks share one memory layout and one hash seed, so it is renewed after this many, or so long.
MOST_FORKS = 5000
MOST_SECONDS = 3600
_QUIT_SECONDS = 2


class Template:
    """It exits once it is retired and its last fork has ended, or when the host dies."""

    def __init__(self, words: list[str], **options: Any) -> None:
        self.has_forked = False
        self._orders, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._forks = 0
        self._born = time.monotonic()
        started: Future[subprocess.Popen[bytes]] = Future()

        def keep() -> None:
            """Bubblewrap dies with the thread that started it, so this one stays to its end."""
            nowhere = subprocess.DEVNULL
            try:
                new = process.start(words, stdin=far_end, stdout=nowhere, stderr=nowhere, **options)
            except BaseException as error:
                started.set_exception(error)
            else:
                started.set_result(new)
                new.wait()

        self._keeper = threading.Thread(target=keep, name="sandboxx-template", daemon=True)
        try:
            with far_end:
                self._keeper.start()
                self._process = started.result()
        except BaseException:
            self._orders.close()
            raise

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
        try:
            socket.send_fds(self._orders, [message.encode()], [*box.far_ends, *member_lists])
        except ConnectionError:
            pass  # the box finds that nobody is at the far end
        except OSError as error:
            raise EngineError(f"no sandbox can be started: {error.strerror}") from None

    def retire(self) -> None:
        if self._orders.fileno() >= 0:
            self._orders.shutdown(socket.SHUT_WR)  # a fork of the host may hold the socket too
            self._orders.close()

    def close(self) -> None:
        self.retire()
        self._keeper.join(_QUIT_SECONDS)
        self._process.kill()
        self._keeper.join()


def own_uid(options: dict[str, Any]) -> list[str]:
    """The template keeps its uid of the host, so that a fork's uid_map shows the real one."""
    return ["--uid", str(options.get("user", os.geteuid()))]
