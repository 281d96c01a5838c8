"""The docker engine, which also drives Podman's socket and gVisor as a runtime."""

import time
from datetime import datetime
from typing import Any

from docker.errors import APIError, NotFound
from docker.utils import parse_repository_tag

from sandboxx.config.settings import Settings
from sandboxx.image import recipe, roots
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.sandbox.engines.base import Box, Engine, Limits
from sandboxx.sandbox.engines.docker import ownership
from sandboxx.sandbox.engines.docker.container import DockerBox, remove
from sandboxx.sandbox.engines.docker.daemon import SEE_LOG, Daemon, engine_errors

# A sandbox stops by itself. One whose owner cannot be seen is left for this long after that.
_ABANDONED_SECONDS = 600


class DockerEngine(Engine):
    name = "docker"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._daemon = Daemon()
        self._base = recipe.base_for(settings, self._daemon.endpoint)
        self._image_id = self._image_name = ""

    def _own_image(self) -> str | None:
        if self._base:
            return recipe.portable_name(self._base, self._settings.tessdata)
        return roots.current_name(self._settings.tessdata)

    def _inspect(self, name: str | None) -> dict[str, Any] | None:
        with engine_errors("the image cannot be inspected", SEE_LOG), self._daemon.client() as api:
            try:
                return api.inspect_image(name) if name else None
            except NotFound:
                return None

    def _build(self, deadline: Deadline) -> str:
        if self._settings.image:
            raise EngineError(f"the engine has no image {self._settings.image}; load it first")
        if not self._settings.build:
            raise EngineError("the image is not built; run `sandboxx image build`")

        from sandboxx.sandbox.engines.docker import build, containerfile

        ocr_data = self._settings.tessdata
        if self._base:
            return containerfile.build(self._daemon, self._base, ocr_data, deadline)
        root = roots.ensure(True, deadline, ocr_data)
        return build.from_root(self._daemon, root, deadline)

    def prepare(self, deadline: Deadline) -> str:
        name = self._settings.image or self._own_image()
        if not (image := self._inspect(name)):
            image = self._inspect(name := self._build(deadline))
        if not image or not name:
            raise EngineError("the image vanished as it was built; try again")
        if (image.get("Config") or {}).get("Volumes"):
            raise EngineError(f"image {name} declares a volume, which is writable disk; rebuild it")
        self._image_id, self._image_name = image["Id"], name
        return name if recipe.tells_content(name) else self._image_id

    def launch(self, limits: Limits, *, preload: bool) -> Box:
        if limits.cpus > 1:  # more than the daemon has would be refused
            limits = limits._replace(cpus=min(limits.cpus, self._daemon.info()["NCPU"]))
        return DockerBox(self._daemon, self._image_id, limits, self._settings.runtime, preload)

    def describe(self) -> str:
        product = "Podman" if self._daemon.podman else "Docker"
        info = self._daemon.info()
        runtime = self._settings.runtime or info.get("DefaultRuntime")
        return (
            f"{product} {info.get('ServerVersion')} at {self._daemon.endpoint}, runtime {runtime};"
            " limits are cgroups"
        )

    def memory(self) -> int | None:
        """Under Docker Desktop, or on another host, the daemon's memory is not this machine's."""
        return int(self._daemon.info().get("MemTotal") or 0) or None

    def is_rootless(self) -> bool:
        return self._daemon.has_security_option("name=rootless")

    def image(self) -> str:
        return self._image_name

    def tag(self, name: str) -> None:
        with engine_errors("it cannot be tagged", "check the name"), self._daemon.client() as api:
            api.tag(self._image_id, *parse_repository_tag(name))

    def remove_orphans(self) -> list[str]:
        removed = []
        with engine_errors("containers cannot be pruned"), self._daemon.client() as api:
            for found in api.containers(all=True, filters={"label": ownership.LABEL}):
                alive = ownership.is_alive(found["Labels"][ownership.LABEL])
                if alive is False or (alive is None and _long_stopped(api, found)):
                    remove(api, found["Id"])
                    removed.append(f"container {found['Names'][0].lstrip('/')}")
        return removed

    def remove_outdated_images(self) -> list[str]:
        """Only names that sandboxx gave are removed, and never that of an image in use."""
        keep = {
            roots.current_name(self._settings.tessdata),
            self._own_image(),
            self._settings.image,
        }
        removed = []
        with engine_errors("images cannot be pruned"), self._daemon.client() as api:
            for image in api.images(filters={"label": recipe.LABEL}):
                for tag in image.get("RepoTags") or ():
                    name = tag.removeprefix("localhost/").removeprefix("docker.io/library/")
                    if recipe.is_own_name(name) and name not in keep and _untag(api, tag):
                        removed.append(f"image {name}")
            for label in (f"{recipe.SHARED_LABEL}=1", recipe.STAGE_LABEL):  # of killed builds
                api.prune_images({"dangling": True, "label": label})
        return removed


def _untag(api: Any, tag: str) -> bool:
    try:
        api.remove_image(tag)
    except APIError as error:
        if error.status_code not in (404, 409):  # gone, or in use
            raise
        return False
    return True


def _long_stopped(api: Any, container: dict[str, Any]) -> bool:
    if container["State"] == "running":
        return False
    try:
        finished = api.inspect_container(container["Id"])["State"]["FinishedAt"]
    except NotFound:
        return False
    stopped = max(container["Created"], datetime.fromisoformat(finished).timestamp())
    return bool(time.time() - stopped > _ABANDONED_SECONDS)
