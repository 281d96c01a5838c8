"""How much one file may inflate to. Standard library only."""

from sandboxx_guest.shared.errors import Refusal


class Budget:
    """What is left of `--max-unpacked`. Everything that one job unpacks shares one budget."""

    def __init__(self, limit: int = 2 << 30) -> None:
        self.limit = limit
        self.used = 0

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)

    def charge(self, size: int) -> None:
        self.used += size
        if self.used > self.limit:
            raise Refusal("unsafe", "it unpacks to more than --max-unpacked allows")

    def expect(self, size: int) -> None:
        """Refuse now what would be refused once it is unpacked."""
        if size > self.left:
            self.charge(size)
