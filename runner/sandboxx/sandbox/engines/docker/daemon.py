"""Reaching a Docker or Podman daemon."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docker import APIClient
from docker.context import ContextAPI
from docker.errors import APIError, DockerException, InvalidConfigFile
from docker.utils import kwargs_from_env

from sandboxx.model.errors import EngineError
from sandboxx_guest.shared.text import one_line

_PING_SECONDS = 10
_CALL_SECONDS = 30
SEE_LOG = "see the daemon's log"


def _cause(error: BaseException) -> str:
    if isinstance(error, APIError):
        return one_line(str(error.explanation))[:300]
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return one_line(getattr(error, "strerror", None) or str(error))[:300]


@contextmanager
def engine_errors(what: str, advice: str = "run `sandboxx doctor`") -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:  # those of requests are OSErrors
        raise EngineError(f"{what}: {_cause(error)}; {advice}") from None


class _Client(APIClient):
    def send(self, request: Any, **options: Any) -> Any:
        """The SDK attaches with no time-out, so a daemon that hangs would hang us."""
        if "/attach" in request.url:
            options["timeout"] = _CALL_SECONDS
        return super().send(request, **options)

    def _set_auth_headers(self, headers: dict[str, str]) -> None:
        """The SDK would send every registry's login with a build. Ours pull nothing."""


class Daemon:
    def __init__(self) -> None:
        with engine_errors("Docker's settings are wrong", "check DOCKER_HOST and the context"):
            self._address = kwargs_from_env()
            if "base_url" not in self._address:
                self._address |= ContextAPI.kwargs_from_context()
        if "base_url" not in self._address:
            context = os.environ.get("DOCKER_CONTEXT", "that is current")
            raise EngineError(
                f"the Docker context {context} does not exist; see `docker context ls`"
            )
        self.endpoint = str(self._address["base_url"]).removeprefix("http+")
        if self.endpoint.startswith(("ssh:", "npipe:")):
            raise EngineError(
                f"{self.endpoint} is not supported; forward its socket and set DOCKER_HOST to that"
            )
        self._version = "1.41"
        self._info: dict[str, Any] = {}
        advice = "start it, or check DOCKER_HOST and your access to the socket"
        with engine_errors(f"Docker does not answer at {self.endpoint}", advice):
            headers = self.ping()
        self._version = headers.get("Api-Version", self._version)
        self.podman = "Libpod-Api-Version" in headers

    def client(self, timeout: int = _CALL_SECONDS) -> APIClient:
        try:
            client = _Client(version=self._version, timeout=timeout, **self._address)
        except (ValueError, InvalidConfigFile):  # the SDK decodes every login as it starts
            raise EngineError(
                "a login in Docker's config.json is damaged; remove it from that file"
            ) from None
        client.trust_env = False  # no document goes through a proxy
        return client

    def ping(self) -> Any:
        """Its headers tell the API's version, and far sooner than /version, which runs programs."""
        with self.client() as client:
            response = client.get(f"{client.base_url}/_ping", timeout=_PING_SECONDS)
            response.raise_for_status()
            return response.headers

    def info(self) -> dict[str, Any]:
        if not self._info:
            with engine_errors("Docker does not answer", SEE_LOG), self.client() as client:
                self._info = client.info()
        return self._info

    def has_security_option(self, option: str) -> bool:
        return option in (self.info().get("SecurityOptions") or ())

    def security_options(self) -> list[str]:
        """Those to ask for with each container."""
        if self.podman:  # needs neither exception, and is slow to give its info
            return ["no-new-privileges"]
        # Under the snap's AppArmor profile, nothing can be executed once that flag is set. The
        # supervisor sets it too, and no sandbox is used that does not show it.
        snap = str(self.info().get("DockerRootDir")).startswith("/var/snap/")
        options = [] if snap else ["no-new-privileges"]
        if self.has_security_option("name=seccomp,profile=unconfined"):  # Docker Desktop
            options.append("seccomp=builtin")
        return options
