"""Choosing an engine. Its module is imported only when it is needed: the Docker SDK is slow."""

import json
import logging
import os
import sys
from pathlib import Path

from sandboxx.config.settings import Settings
from sandboxx.image import recipe, roots
from sandboxx.model.errors import ConfigError
from sandboxx.sandbox.engines.base import Engine

DOCKER_SOCKET = "/var/run/docker.sock"

log = logging.getLogger("sandboxx")


def docker_is_set_up() -> bool:
    """Set up is not the same as answering: protection never changes because a daemon stopped."""
    if os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"):
        return True
    if os.path.lexists(DOCKER_SOCKET):
        return True
    folder = os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker")
    try:
        context = json.loads(Path(folder, "config.json").read_bytes()).get("currentContext")
    except (OSError, ValueError, AttributeError):
        return False
    return context not in (None, "", "default")


def name_of(settings: Settings) -> str:
    for_docker = settings.runtime or settings.base
    if settings.engine == "bubblewrap" and for_docker:
        raise ConfigError("runtime and base are settings of the docker engine, not of bubblewrap")
    if settings.engine != "auto":
        return settings.engine
    return "docker" if for_docker or sys.platform != "linux" or docker_is_set_up() else "bubblewrap"


def known_image(settings: Settings) -> str | None:
    """A name that tells the image's content, if one can be had without asking an engine."""
    if settings.image:
        return settings.image if recipe.tells_content(settings.image) else None
    endpoint = os.environ.get("DOCKER_HOST") or "unix:"
    base = recipe.base_for(settings, endpoint) if name_of(settings) == "docker" else None
    return recipe.portable_name(base) if base else roots.current_name()


def create(settings: Settings) -> Engine:
    if name_of(settings) == "docker":
        from sandboxx.sandbox.engines.docker.engine import DockerEngine

        return DockerEngine(settings)

    from sandboxx.sandbox.engines.bubblewrap.engine import BubblewrapEngine

    engine = BubblewrapEngine(settings)
    if settings.engine == "auto":
        log.warning("Docker is not set up here, so the engine is bubblewrap")
    return engine
