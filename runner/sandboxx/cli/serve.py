import os
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sandboxx.cli import options, signals, terminal
from sandboxx.config.server_settings import ServerSettings
from sandboxx.model.errors import ConfigError
from sandboxx.pipeline.extractor import Extractor
from sandboxx.sandbox import engines
from sandboxx.server.rules import Rules

if TYPE_CHECKING:
    from sandboxx.server.running import Server

EXAMPLES = (
    "sandboxx serve",
    "curl -F file=@report.pdf http://127.0.0.1:9998/v1/extract",
    "sandboxx serve --host 0.0.0.0 --token-file /etc/sandboxx/token --jobs 4",
)
_EXTRA = ("fastapi", "python_multipart", "uvicorn")
_OWN_FILES, _ENOUGH_FILES = 128, 1 << 16
_LONGEST_TOKEN = 1 << 12


def _most_waiting() -> int:
    """Each request that waits holds a socket and a file."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _ENOUGH_FILES)), hard))
    return max(resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _OWN_FILES, 0) // 2


def _token(file: Path | None) -> bytes | None:
    if file is None:
        where, token = "SANDBOXX_TOKEN", os.environ.get("SANDBOXX_TOKEN", "")
        if not token:
            return None
    else:
        where = f"the first line of --token-file {file}"
        try:
            with file.open(encoding="utf-8-sig", errors="replace") as lines:
                token = lines.readline(_LONGEST_TOKEN + 1)
        except OSError as error:
            raise ConfigError(f"--token-file {file} cannot be read: {error.strerror}") from None
    token = token.strip()
    if not (0 < len(token) <= _LONGEST_TOKEN and token.isascii() and token.isprintable()):
        raise ConfigError(f"{where} is no token; make one with `openssl rand -hex 32`")
    return token.encode()


def _serve_until_stopped(server: "Server", url: str, grace: float) -> None:
    with ThreadPoolExecutor(1, "sandboxx-server") as thread:
        try:
            with signals.deferred():
                running = thread.submit(server.run)
                terminal.say(f"listening on {url}")
            running.result()
        except signals.Stopped:
            server.stop(grace)
            signals.install()
            terminal.say("finishing the requests in hand; a second signal drops them")
            running.result()
            signals.ignore()
            raise
        finally:
            server.stop(0)


@options.with_settings(
    *(*options.SERVER, *options.LIMITS, *options.CONTENT, "to", *options.LAYOUT, "jobs"),
    defaults={"max_input": "50 MB", "max_text": "16Mi", "deadline": "120s"},
    kind=ServerSettings,
)
def command(settings: ServerSettings) -> None:
    """Read uploads over HTTP, on /v1/extract, on Apache Tika's routes and from a page at /.

    Exit codes: 64 usage or a port in use, 130 interrupted, 143 terminated.
    """
    if not all(map(find_spec, _EXTRA)):
        raise ConfigError("serve needs the server extra: in a clone, run pip install '.[server]'")

    from sandboxx.server import access
    from sandboxx.server.running import Server
    from sandboxx.server.service import Service

    # A shared sandbox or a cache would let one client learn of another's document.
    jobs = engines.jobs_of(settings)
    settings = replace(settings, jobs=jobs, reuse=1, cache=None, metrics_file=None)
    rules = Rules(
        token=_token(settings.token_file),
        anonymous=settings.allow_anonymous,
        allow_layout=settings.allow_layout,
        queue=min(settings.queue, _most_waiting()),
        spool=settings.spool,
        deadline=settings.deadline,
        client_timeout=settings.client_timeout,
    )
    guarded = bool(rules.token) or rules.anonymous
    with (
        access.listen(settings.host, settings.port, guarded=guarded) as listener,
        Extractor(settings, warm=jobs, metered=True, lend_cores=False) as extractor,
    ):
        address, port = listener.getsockname()[:2]
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        server = Server(Service(extractor, rules), listener)
        _serve_until_stopped(server, url, rules.deadline + rules.client_timeout)
