"""Getting an image into a Docker daemon, by either route."""

import json
import logging
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from docker import APIClient
from docker.errors import NotFound
from docker.types import LogConfig

from sandboxx.image import recipe, roots
from sandboxx.image.steps import run_step
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.sandbox.engines.base import NOBODY
from sandboxx.sandbox.engines.docker.daemon import Daemon, engine_errors
from sandboxx_guest.shared.text import one_line

_BUILD_SECONDS = 900
_ASK_PLATFORM = (
    "import json, platform, sys;"
    "print(json.dumps([*sys.version_info[:2], platform.machine(), platform.libc_ver()[1]]))"
)

log = logging.getLogger("sandboxx")


@contextmanager
def _archive(members: Mapping[str, Path], deadline: Deadline) -> Iterator[IO[bytes]]:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        deadline.check()
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    with tempfile.TemporaryFile(dir=roots.home()) as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, path in members.items():
                archive.add(path, name, filter=owned_by_root)
        file.seek(0)
        yield file


def _follow(events: Iterable[dict[str, Any]], deadline: Deadline) -> None:
    """Errors arrive inside the stream."""
    last = ""
    for event in events:
        deadline.check()
        if "error" in event:
            raise EngineError(f"the image cannot be built: {one_line(event['error'])} {last}")
        line = one_line(event.get("stream", ""))
        if line.startswith(("Step", "STEP")):
            log.warning("  %s", line)
        elif len(line) > 10 and "container" not in line:
            last = line[-200:]


def _exists(api: APIClient, name: str) -> bool:
    try:
        api.inspect_image(name)
    except NotFound:
        return False
    return True


@contextmanager
def _building(daemon: Daemon, deadline: Deadline) -> Iterator[APIClient]:
    with (
        roots.build_lock(deadline),
        engine_errors("the image cannot be built", "name a built image with --image"),
        daemon.client(_BUILD_SECONDS) as api,
    ):
        yield api


def from_root(daemon: Daemon, root: Path, deadline: Deadline) -> str:
    name = roots.image_name(root)
    with _building(daemon, deadline) as api:
        if not _exists(api, name):
            log.warning("importing the sandbox image as %s", name)
            changes = [f"LABEL {recipe.LABEL}=1", f"USER {NOBODY}:{NOBODY}"]
            with _archive({path.name: path for path in root.iterdir()}, deadline) as archive:
                reply = api.import_image_from_data(archive, name, changes=changes)
            _follow(map(json.loads, reply.splitlines()), deadline)
    return name


def _platform_options(api: APIClient, base: str) -> list[str]:
    """Ask the base which wheels fit its Python."""
    config = api.create_host_config(network_mode="none", log_config=LogConfig(type="json-file"))
    container = api.create_container(
        base,
        entrypoint=["python3", "-c", _ASK_PLATFORM],
        host_config=config,
        use_config_proxy=False,
    )
    try:
        api.start(container)
        api.wait(container, timeout=60)
        answer = api.logs(container, stderr=False)
    finally:
        api.remove_container(container, force=True, v=True)
    try:
        major, minor, machine, glibc = json.loads(answer)
        newest = int(glibc.split(".")[1])
    except (ValueError, IndexError):
        raise EngineError(f"base image {base} needs python3 and glibc; name another") from None
    platforms = ["manylinux2014", *(f"manylinux_2_{n}" for n in range(17, newest + 1))]
    return [f"--python-version={major}.{minor}", *(f"--platform={p}_{machine}" for p in platforms)]


def from_containerfile(daemon: Daemon, base: str, deadline: Deadline) -> str:
    """The wheels are fetched here, where the index and its certificates are set up."""
    name = recipe.portable_name(base)
    with _building(daemon, deadline) as api, tempfile.TemporaryDirectory() as wheels:
        if _exists(api, name):
            return name
        log.warning("building the sandbox image on %s, once", base)
        if not _exists(api, base):
            _follow(api.pull(base, stream=True, decode=True), deadline)
        log.warning("  fetching the parsers")
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", wheels]
        download += ["--require-hashes", "--no-deps", "--only-binary=:all:"]
        download += ["--requirement", str(recipe.FOLDER / "image/requirements.txt")]
        run_step([*download, *_platform_options(api, base)], deadline)
        with _archive(recipe.files() | {"image/wheels": Path(wheels)}, deadline) as context:
            events = api.build(
                fileobj=context,
                custom_context=True,
                dockerfile="Containerfile",
                tag=name,
                buildargs={"BASE": base},
                network_mode="none",
                use_config_proxy=False,
                rm=True,
                forcerm=True,
                decode=True,
            )
            _follow(events, deadline)
    return name
