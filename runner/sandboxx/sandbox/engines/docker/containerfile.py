"""Building the image from the Containerfile, where the host's Python cannot run on the daemon."""

import json
import logging
import re
import sys
import tempfile
import uuid
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from docker import APIClient, auth
from docker.errors import DockerException
from docker.types import LogConfig
from docker.utils import parse_repository_tag
from packaging.markers import Marker

from sandboxx.image import recipe, tessdata
from sandboxx.image.steps import run_step
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.sandbox.engines.docker import ownership
from sandboxx.sandbox.engines.docker.build import archive, building, exists, follow
from sandboxx.sandbox.engines.docker.container import remove
from sandboxx.sandbox.engines.docker.daemon import Daemon, engine_errors

_ASK_PLATFORM = (
    "import json, platform as p;"
    "print(json.dumps([p.python_version(), p.machine(), p.libc_ver()[1]]))"
)

log = logging.getLogger("sandboxx")


def _login_for(base: str) -> tuple[dict[str, Any], str]:
    """The login for this image's registry alone, and what to advise if the pull fails."""
    registry, _ = auth.resolve_repository_name(parse_repository_tag(base)[0])
    try:
        with warnings.catch_warnings(action="ignore"):  # the SDK warns, and then raises
            login = auth.resolve_authconfig(auth.load_config(), registry)
    except (DockerException, OSError, ValueError, KeyError, TypeError):
        # Most bases are public, so it is worth trying with none.
        return {}, f"Docker's credential helper for {registry} fails: mend it in config.json"
    return login or {}, "check the name, and `docker login`"


def _pull(api: APIClient, base: str, deadline: Deadline) -> None:
    login, advice = _login_for(base)
    with engine_errors(f"base image {base} cannot be pulled", advice):
        follow(api.pull(base, stream=True, decode=True, auth_config=login), deadline, advice)


def _platform_of(api: APIClient, base: str) -> tuple[str, str, int]:
    """Its Python's version, its machine, and the minor version of its glibc."""
    container = api.create_container(
        base,
        entrypoint=["python3", "-c", _ASK_PLATFORM],
        labels={ownership.LABEL: ownership.mine()},
        host_config=api.create_host_config(
            network_mode="none", log_config=LogConfig(type="json-file")
        ),
        use_config_proxy=False,
    )["Id"]
    try:
        with engine_errors(f"base image {base} runs no python3", "name another"):
            api.start(container)
        api.wait(container, timeout=60)
        version, machine, glibc = json.loads(api.logs(container, stderr=False))
        return version, machine, int(glibc.split(".")[1])
    except (ValueError, IndexError):
        raise EngineError(f"base image {base} needs python3 and glibc; name another") from None
    finally:
        remove(api, container)


def requirements_for(lock: str, python: str, machine: str) -> str:
    """The lock's entries for the base. pip would judge their markers by the host's Python."""
    environment = {
        "python_full_version": python,
        "python_version": python.rpartition(".")[0],
        "platform_machine": machine,
        "sys_platform": "linux",
        "platform_system": "Linux",
    }
    kept = []
    for entry in lock.replace("\\\n", "").splitlines():
        if marked := re.fullmatch(r"(\S+) ; (.*?)( +--hash.*)", entry):
            pin, marker, hashes = marked.groups()
            entry = pin + hashes if Marker(marker).evaluate(environment) else ""
        kept.append(entry)
    return "\n".join(kept)


def _fetch_wheels(api: APIClient, base: str, folder: Path, deadline: Deadline) -> None:
    """On the host, where the index and its certificates are set up."""
    python, machine, glibc = _platform_of(api, base)
    lock = (recipe.FOLDER / "image/requirements.txt").read_text()
    (folder / "wanted.txt").write_text(requirements_for(lock, python, machine))
    platforms = ["manylinux2014", *(f"manylinux_2_{n}" for n in range(17, glibc + 1))]
    download: list[str | Path] = [
        *(sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder),
        *("--require-hashes", "--no-deps", "--only-binary=:all:"),
        *("--requirement", folder / "wanted.txt", f"--python-version={python}"),
        *(f"--platform={platform}_{machine}" for platform in platforms),
    ]
    advice = f"check that pip reaches its index, and that it has wheels for Python {python}"
    run_step(download, deadline, advice)


def build(daemon: Daemon, base: str, ocr_data: Path | None, deadline: Deadline) -> str:
    name = recipe.portable_name(base, ocr_data)
    models = {model.name: model for model in tessdata.models(ocr_data)}
    install_models = ocr_data is None and bool(tessdata.missing(models))
    stage = uuid.uuid4().hex
    arguments = {"BASE": base, "STAGE": stage} | ({} if install_models else {"OCR_PACKAGES": ""})
    with building(daemon, deadline) as api, tempfile.TemporaryDirectory() as wheels:
        if exists(api, name):
            return name
        log.warning("building the sandbox image on %s, once", base)
        if not exists(api, base):
            _pull(api, base, deadline)
        log.warning("  fetching the parsers")
        _fetch_wheels(api, base, Path(wheels), deadline)
        members = recipe.files() | {"image/wheels": Path(wheels)}
        members |= {f"image/tessdata/{file}": path for file, path in models.items()}
        try:
            with archive(members, deadline) as context:
                events = api.build(
                    fileobj=context,
                    custom_context=True,
                    dockerfile="Containerfile",
                    tag=name,
                    buildargs=arguments,
                    network_mode=None if install_models else "none",
                    use_config_proxy=False,
                    rm=True,
                    forcerm=True,
                    decode=True,
                )
                follow(events, deadline, "check the base image")
        finally:
            with suppress(DockerException, OSError):  # `prune` takes what is left
                api.prune_images({"dangling": True, "label": f"{recipe.STAGE_LABEL}={stage}"})
    return name
