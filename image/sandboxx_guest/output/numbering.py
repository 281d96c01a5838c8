"""Counting list items. Files store how a list is numbered, but not the numbers."""

from collections.abc import Callable, Mapping


class ListCounter:
    """The numbers that one list has reached, by depth from 0."""

    def __init__(self) -> None:
        self._values: dict[int, int] = {}

    def count(
        self,
        depth: int,
        first: Callable[[int], int],
        *,
        start: int | None = None,
        goes_on: Callable[[int], bool] = lambda _: False,
    ) -> Mapping[int, int]:
        """Count an item, and return the number of each depth down to its own.

        `first` gives a depth's first number, and `start` overrides the count. Deeper lists begin
        anew after this item, but for those depths of which `goes_on` holds.
        """
        values = self._values
        if start is None:
            start = values[depth] + 1 if depth in values else first(depth)
        values[depth] = start
        for deeper in [at for at in values if at > depth and not goes_on(at)]:
            del values[deeper]
        return {at: values.setdefault(at, first(at)) for at in range(depth + 1)}
