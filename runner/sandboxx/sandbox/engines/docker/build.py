"""Getting an assembled root into a daemon, and what that shares with the Containerfile's route."""

import json
import logging
import os
import re
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from docker import APIClient
from docker.errors import NotFound

from sandboxx.image import recipe, roots
from sandboxx.image.places import NOBODY
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.sandbox.engines.docker import ownership
from sandboxx.sandbox.engines.docker.container import remove
from sandboxx.sandbox.engines.docker.daemon import SEE_LOG, Daemon, engine_errors
from sandboxx_guest.shared.text import one_line

_BUILD_SECONDS = 900
_OUR_FILES = ("opt/sandboxx/sandboxx_guest", "opt/sandboxx/seccomp.bpf")
_CONTENT_LABEL = "sandboxx.shared-content"
_COLOUR = re.compile(r"\x1b\[\d*m")

log = logging.getLogger("sandboxx")


@contextmanager
def archive(
    members: Mapping[str, Path], deadline: Deadline, leaving_out: tuple[str, ...] = ()
) -> Iterator[IO[bytes]]:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        deadline.check()
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = int(member.mtime)  # a fraction would take a header of its own
        return None if member.name in leaving_out else member

    with tempfile.TemporaryFile(dir=roots.home()) as file:
        with tarfile.open(fileobj=file, mode="w", dereference=True) as tar:
            for name, path in members.items():
                tar.add(path, name, filter=owned_by_root)
        file.seek(0)
        yield file


def follow(events: Iterable[dict[str, Any]], deadline: Deadline, advice: str = SEE_LOG) -> None:
    """Errors arrive inside the stream, and a failed step's cause in the line before."""
    last = ""
    for event in events:
        deadline.check()
        if "errorDetail" in event or "error" in event:
            error = (event.get("errorDetail") or {}).get("message") or event.get("error")
            step_failed = (event.get("errorDetail") or {}).get("code")  # the error only repeats it
            cause = last if step_failed and last else one_line(f"{error} {last}")
            raise EngineError(f"the image cannot be built: {cause[:500]}; {advice}")
        line = one_line(_COLOUR.sub("", event.get("stream", "")))
        if line.startswith(("Step", "STEP", "WARNING")):
            log.warning("  %s", line[:100])
            last = ""
        elif line and not line.startswith(("--->", "-->", "Removing intermediate")):
            last = line[-300:]


def exists(api: APIClient, name: str) -> bool:
    try:
        api.inspect_image(name)
    except NotFound:
        return False
    return True


@contextmanager
def building(daemon: Daemon, deadline: Deadline) -> Iterator[APIClient]:
    with (
        roots.build_lock(deadline),
        engine_errors("the image cannot be built", "name a built image with --image"),
        daemon.client(_BUILD_SECONDS) as api,
    ):
        yield api


def _shared_content(root: Path) -> str:
    """Roots that differ only in our files have the others as links, so their times are equal."""
    states = []
    for folder, _, names in os.walk(root):
        for path in (os.path.join(folder, name) for name in names):
            name = path.removeprefix(f"{root}/")
            if not name.startswith((*_OUR_FILES, "dev/")):
                states.append(f"{name} {(s := os.stat(path)).st_size} {s.st_mtime_ns}")
    return recipe.short_hash(*sorted(states))


def _shared_layer(api: APIClient, root: Path, deadline: Deadline) -> str:
    """An image of all but our own files. It has no name, so it goes with its last child."""
    content = _shared_content(root)
    for image in api.images(all=True, filters={"label": f"{recipe.SHARED_LABEL}=1"}):
        if image["Labels"].get(_CONTENT_LABEL) == content:
            return str(image["Id"])
    changes = [f"LABEL {recipe.SHARED_LABEL}=1", f"LABEL {_CONTENT_LABEL}={content}"]
    with archive({path.name: path for path in root.iterdir()}, deadline, _OUR_FILES) as tar:
        reply = api.import_image_from_data(tar, changes=changes)
    events = [json.loads(line) for line in reply.splitlines()]
    follow(events, deadline)
    return str(events[-1]["status"])


def from_root(daemon: Daemon, root: Path, deadline: Deadline) -> str:
    """In two layers, so that a new release of our code sends a hundredth of the bytes."""
    name = roots.image_name(root)
    with building(daemon, deadline) as api:
        if exists(api, name):
            return name
        log.warning("importing the sandbox image as %s", name)
        container = api.create_container(  # it is never started
            _shared_layer(api, root, deadline),
            ["/opt/python/bin/python3"],
            user=f"{NOBODY}:{NOBODY}",
            labels={ownership.LABEL: ownership.mine()},
            host_config=api.create_host_config(network_mode="none"),
            use_config_proxy=False,
        )["Id"]
        try:
            with archive({part: root / part for part in _OUR_FILES}, deadline) as tar:
                api.put_archive(container, "/", tar)
            labels = (f"{recipe.LABEL}=1", f"{recipe.SHARED_LABEL}=0", f"{ownership.LABEL}=none")
            changes = "\n".join(f"LABEL {label}" for label in labels)
            repository, _, tag = name.partition(":")
            api.commit(container, repository=repository, tag=tag, changes=changes, pause=False)
        finally:
            remove(api, container)
    return name
