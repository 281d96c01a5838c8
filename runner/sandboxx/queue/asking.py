"""What a batch may ask of a worker: any form of text, and never more than the worker's limits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sandboxx.config.settings import Settings, for_one_call

_LIMITS = ("depth", "max_children", "max_unpacked", "max_text", "deadline")


def as_typed(options: Mapping[str, object]) -> dict[str, str]:
    return {
        name: ",".join(value) if isinstance(value, tuple) else str(value)
        for name, value in options.items()
    }


def grant(own: Settings, options: Mapping[str, str]) -> tuple[Settings, list[str]]:
    """The settings for a job, and the flags of which it gets less than it asked for.

    Raises ConfigError for an option that this worker does not know, or that a batch may not set.
    """
    asked = for_one_call(own, {"to": "text", **options})
    allowed: dict[str, Any] = {n: min(getattr(own, n), getattr(asked, n)) for n in _LIMITS}
    allowed["formats"] = tuple(name for name in asked.formats if name in own.formats)
    allowed["ocr"] = "never" if own.ocr == "never" else asked.ocr
    lessened = [name for name, value in allowed.items() if value != getattr(asked, name)]
    return replace(asked, **allowed), ["--" + name.replace("_", "-") for name in lessened]
