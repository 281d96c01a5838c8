"""Making do with the limit on open files."""

import logging
import resource
from contextlib import suppress
from dataclasses import replace

from sandboxx.config.host_size import default_jobs
from sandboxx.config.settings import Settings
from sandboxx.model.errors import EngineError

# Their sum is also what a reader sets as its own limit, which it cannot raise.
_OWN = 40  # the standard streams, databases, a broker, and sandboxes that are being removed
_A_JOB = 24  # a document, the spools of its children, and the pipes of a sandbox that starts

log = logging.getLogger("sandboxx")


def advice() -> str:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return f"the limit of {limit} open files is too low; raise it with `ulimit -n 1024`"


def make_room(jobs: int) -> int:
    """Raise the limit as far as these jobs need and the system allows. Returns how many fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(_OWN + _A_JOB * jobs, 1024)
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft == resource.RLIM_INFINITY:
        return jobs
    if soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    if soft < _OWN + _A_JOB:
        raise EngineError(advice())
    return min(jobs, (soft - _OWN) // _A_JOB)


def with_jobs_that_fit(settings: Settings) -> Settings:
    jobs = settings.jobs or default_jobs(settings.memory)
    if (fitting := make_room(jobs)) == jobs:
        return settings
    if settings.jobs:
        log.warning("running %d at a time, not %d: %s", fitting, jobs, advice())
    return replace(settings, jobs=fitting)
