"""Batches on many hosts, on Celery. All but `root` and `asking` need the extra.

A batch sends jobs to one shared queue, and workers post notes to that batch's own mailbox. Only the
batch decides that a job runs again, so it alone has to count: see `ledger`.
"""

import importlib.util

from sandboxx.model.errors import ConfigError


def require_extra() -> None:
    if not all(map(importlib.util.find_spec, ("celery", "redis", "msgspec"))):
        raise ConfigError(
            "a broker needs the queue extra: run pip install '.[queue]' in a clone of sandboxx"
        )
