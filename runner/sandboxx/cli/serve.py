import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sandboxx.cli import options, signals, terminal
from sandboxx.config.host_size import default_jobs
from sandboxx.config.settings import Settings
from sandboxx.model import units
from sandboxx.model.errors import ConfigError
from sandboxx.pipeline.extractor import Extractor
from sandboxx.server.rules import Rules

if TYPE_CHECKING:
    from sandboxx.server.running import Server

EXAMPLES = (
    "sandboxx serve",
    "curl -F file=@report.pdf http://127.0.0.1:9998/v1/extract",
    "sandboxx serve --host 0.0.0.0 --token-file /etc/sandboxx/token --jobs 4",
)
_EXTRA = ("fastapi", "python_multipart", "uvicorn")
_QUEUE_PER_JOB = 8
_LONGEST_TOKEN = 1 << 12
_DAY = 86_400


def _option(*names: str, **details: Any) -> Any:
    return typer.Option(*names, show_default=False, rich_help_panel="Server", **details)


def _seconds(flag: str, value: str) -> float:
    try:
        if not 0 < (seconds := units.seconds(value)) <= _DAY:
            raise ValueError("expected more than 0 and at most 24h")
    except ValueError as error:
        raise ConfigError(f"{flag} cannot be {value[:60]!r}: {error}") from None
    return seconds


def _token(file: str | None) -> bytes | None:
    if file is None:
        where, token = "SANDBOXX_TOKEN", os.environ.get("SANDBOXX_TOKEN", "")
        if not token:
            return None
    else:
        where = f"the first line of --token-file {file}"
        try:
            with Path(file).open(encoding="utf-8-sig", errors="replace") as lines:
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
    *(*options.LIMITS, *options.CONTENT, *options.LAYOUT, "jobs"),
    defaults={"max_input": "50 MB", "max_text": "16Mi", "deadline": "120s"},
)
def command(
    settings: Settings,
    host: Annotated[
        str, _option(metavar="ADDRESS", help="Listen here. Default: 127.0.0.1.")
    ] = "127.0.0.1",
    port: Annotated[
        int, _option(metavar="N", min=0, max=65535, help="0 takes a free one. Default: 9998.")
    ] = 9998,
    token_file: Annotated[
        str | None,
        _option(metavar="FILE", help="Its first line is the bearer token; or set SANDBOXX_TOKEN."),
    ] = None,
    allow_anonymous: Annotated[
        bool, _option("--allow-anonymous", help="Serve other hosts without a token.")
    ] = False,
    allow_layout: Annotated[
        bool, _option("--allow-layout", help="Let clients ask for layout, which takes more memory.")
    ] = False,
    queue: Annotated[
        int | None,
        _option(metavar="N", min=0, help="Uploads held beyond --jobs. Default: 8 for each job."),
    ] = None,
    client_timeout: Annotated[
        str, _option(metavar="TIME", help="How far a slow client may fall behind. Default: 20s.")
    ] = "20s",
) -> None:
    """Read uploads over HTTP, on /v1/extract and on Apache Tika's routes.

    Exit codes: 64 usage or a port in use, 130 interrupted, 143 terminated.
    """
    if not all(map(find_spec, _EXTRA)):
        raise ConfigError("serve needs the server extra: pip install 'sandboxx[server]'")

    from sandboxx.server import access
    from sandboxx.server.running import Server
    from sandboxx.server.service import Service

    # A shared sandbox or a cache would let one client learn of another's document.
    jobs = settings.jobs or default_jobs(settings.memory)
    settings = replace(settings, jobs=jobs, reuse=1, cache=None, metrics_file=None)
    rules = Rules(
        token=_token(token_file),
        anonymous=allow_anonymous,
        allow_layout=allow_layout,
        queue=_QUEUE_PER_JOB * jobs if queue is None else queue,
        deadline=settings.deadline,
        client_timeout=_seconds("--client-timeout", client_timeout),
    )
    with (
        access.listen(host, port, guarded=bool(rules.token) or allow_anonymous) as listener,
        Extractor(settings, warm=jobs, metered=True, lend_cores=False) as extractor,
    ):
        address, port = listener.getsockname()[:2]
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        server = Server(Service(extractor, rules), listener)
        _serve_until_stopped(server, url, rules.deadline + rules.client_timeout)
