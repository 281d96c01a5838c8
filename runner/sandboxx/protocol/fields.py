"""The JSON objects that a sandbox sends."""

import json
from typing import Any

from sandboxx.model.errors import Violation
from sandboxx_guest.shared.text import one_line


class Fields:
    """A JSON object from a sandbox. Each value is checked as it is taken out."""

    def __init__(self, untrusted: bytes) -> None:
        try:
            self._untrusted: Any = json.loads(untrusted.decode())
        except (ValueError, RecursionError):
            raise Violation("it sent a record that is not JSON") from None
        if not isinstance(self._untrusted, dict):
            raise Violation("it sent a record that is no JSON object")

    def take(self, key: str, *types: type) -> Any:
        value = self._untrusted.get(key)
        if type(value) not in types:
            raise Violation(f"it sent a wrong {key}")
        return value

    def has(self, key: str) -> bool:
        return self._untrusted.get(key) is not None

    def flag(self, key: str) -> bool:
        return bool(self.take(key, bool))

    def integer(self, key: str, least: int, most: int) -> int:
        if not least <= (value := int(self.take(key, int))) <= most:
            raise Violation(f"it sent a wrong {key}")
        return value

    def seconds(self, key: str) -> float:
        if not 0 <= (value := self.take(key, int, float)) <= 1e9:
            raise Violation(f"it sent a wrong {key}")
        return round(float(value), 3)

    def line(self, key: str, longest: int) -> str:
        return one_line(self.take(key, str)[: 4 * longest])[:longest]

    def choice(self, key: str, allowed: Any) -> str:
        if (value := self.take(key, str)) not in allowed:
            raise Violation(f"it sent a wrong {key}")
        return str(value)
