"""The document as a reader gets it."""

from functools import cached_property
from typing import TYPE_CHECKING

from sandboxx_guest.shared.budget import Budget

if TYPE_CHECKING:
    from olefile import OleFileIO

    from sandboxx_guest.containers.package import Package


class Document:
    """Bytes, and the guarded containers around them, each opened (and imported) when first used."""

    def __init__(
        self, data: bytes, password: str | None = None, budget: Budget | None = None, hint: str = ""
    ) -> None:
        self.data = data
        self.password = password
        self.budget = budget or Budget()
        self.hint = hint  # the format that its name suggests, which only tells text formats apart
        self.format = ""

    def holding(self, data: bytes) -> "Document":
        """A document inside this one, or another form of it, on the same budget."""
        return Document(data, self.password, self.budget, self.hint)

    @cached_property
    def package(self) -> "Package":
        from sandboxx_guest.containers.package import Package

        return Package(self.data, self.budget)

    @cached_property
    def ole(self) -> "OleFileIO[str]":
        from sandboxx_guest.containers.ole import open_ole

        return open_ole(self.data)
