"""Choosing an engine. Its module is imported only when it is needed: the Docker SDK is slow."""

import functools
import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from sandboxx.config.host_size import default_jobs
from sandboxx.config.settings import Settings
from sandboxx.image import recipe, roots
from sandboxx.model.errors import ConfigError, EngineError
from sandboxx.sandbox.engines.base import Engine, Limits

DOCKER_SOCKET = "/var/run/docker.sock"


def _names_a_daemon() -> bool:
    if os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"):
        return True
    folder = os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker")
    try:
        context = json.loads(Path(folder, "config.json").read_bytes()).get("currentContext")
    except (OSError, ValueError, AttributeError):
        return False
    return context not in (None, "", "default")


@functools.cache
def _bubblewrap_proves(limits: Limits) -> bool:
    from sandboxx.sandbox.engines.bubblewrap.engine import proves_all_limits

    return proves_all_limits(limits)


def name_of(settings: Settings) -> str:
    """Whether a daemon answers plays no part: protection never changes because one stopped.

    It starts a process only where there is a choice to make, and then once.
    """
    for_docker = settings.runtime or settings.base
    if settings.engine == "bubblewrap" and for_docker:
        raise ConfigError("runtime and base are settings of the docker engine, not of bubblewrap")
    if settings.engine != "auto":
        return settings.engine
    if for_docker or sys.platform != "linux" or _names_a_daemon():
        return "docker"
    if not os.path.lexists(DOCKER_SOCKET):
        return "bubblewrap"
    if settings.image and not os.path.isdir(settings.image):
        return "docker"
    is_for_others = os.path.exists(DOCKER_SOCKET) and not os.access(DOCKER_SOCKET, os.W_OK)
    if is_for_others and shutil.which("bwrap"):
        return "bubblewrap"
    return "bubblewrap" if _bubblewrap_proves(Limits.of(settings)) else "docker"


def jobs_of(settings: Settings) -> int:
    """`--jobs`, or as many as fit where the sandboxes run."""
    if settings.jobs:
        return settings.jobs
    installed = None
    if name_of(settings) == "docker":
        with suppress(EngineError):  # the first document will report it
            installed = create(settings).memory()
    return default_jobs(settings.memory, installed)


def known_image(settings: Settings) -> str | None:
    """A name that tells the image's content, if one can be had without asking an engine."""
    if settings.image:
        return settings.image if recipe.tells_content(settings.image) else None
    base = recipe.base_for(settings, os.environ.get("DOCKER_HOST") or "unix:")
    if base and name_of(settings) == "docker":
        return recipe.portable_name(base, settings.tessdata)
    return roots.current_name(settings.tessdata)


def create(settings: Settings) -> Engine:
    if name_of(settings) == "docker":
        from sandboxx.sandbox.engines.docker.engine import DockerEngine

        return DockerEngine(settings)

    from sandboxx.sandbox.engines.bubblewrap.engine import BubblewrapEngine

    return BubblewrapEngine(settings)
