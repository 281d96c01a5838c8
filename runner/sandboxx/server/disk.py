"""The room that waiting uploads and answers have on disk."""

import asyncio
from collections.abc import Callable

IN_MEMORY = 1 << 15  # of an upload or an answer; a longer one goes to a nameless file


class Room:
    """All in the event loop. What fits goes first, so small uploads pass large ones that wait."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.used = 0
        self._freed = asyncio.Event()

    async def until_free(self, size: int) -> None:
        while self.used and self.used + size > self.size:
            self._freed.clear()
            await self._freed.wait()

    def take(self, size: int) -> Callable[[], None]:
        """Returns what gives it back."""
        self.used += size

        def give_back() -> None:
            self.used -= size
            self._freed.set()

        return give_back
