"""The options that commands share. Each setting's flag is made from one row of a table."""

import functools
import inspect
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from sandboxx.config import settings
from sandboxx.model.errors import ConfigError

_ENGINE, _LIMITS, _LAYOUT, _BULK = "Engine", "Limits", "Layout", "Bulk"
_CONTENT, _KEEPING, _SERVER = "What is read", "Cache and metrics", "Server"
# Setting: help panel, placeholder, help, default as shown.
_FLAGS = {
    "engine": (_ENGINE, "NAME", "auto, docker or bubblewrap.", "auto"),
    "runtime": (_ENGINE, "NAME", "Docker runtime, such as runsc for gVisor.", None),
    "image": (_ENGINE, "NAME", "Use this built image (bubblewrap: a folder).", None),
    "base": (_ENGINE, "IMAGE", "Build with the Containerfile, on this base.", None),
    "build": (_ENGINE, None, "Build the image when it is missing.", "build"),
    "memory": (_LIMITS, "SIZE", "Memory of a sandbox, with no swap.", "1GiB"),
    "cpus": (_LIMITS, "N", "CPUs of a sandbox.", "1"),
    "pids": (_LIMITS, "N", "Processes and threads of a sandbox.", "64"),
    "timeout": (_LIMITS, "TIME", "Time for one attempt.", "60s"),
    "attempts": (_LIMITS, "N", "Sandboxes that one document may use up.", "3"),
    "max_input": (_LIMITS, "SIZE", "Largest document.", "128MiB"),
    "max_text": (_LIMITS, "SIZE", "Characters after which the text is cut.", "128Mi"),
    "deadline": (_LIMITS, "TIME", "Time for a document, with retries, OCR and children.", "1h"),
    "max_unpacked": (_LIMITS, "SIZE", "All that one document may inflate to.", "2GiB"),
    "to": (_CONTENT, "NAME", "text, markdown or html.", "text"),
    "formats": (_CONTENT, "LIST", "Read only these formats, such as pdf,docx.", "all"),
    "depth": (_CONTENT, "N", "Levels of attached and embedded files to read.", "8"),
    "max_children": (_CONTENT, "N", "Files to read inside one document.", "100000"),
    "ocr": (_CONTENT, "WHEN", "Read scans and photos: auto, always or never.", "auto"),
    "ocr_language": (_CONTENT, "NAMES", "Tesseract's models, such as deu+eng.", "detected"),
    "tessdata": (_ENGINE, "DIR", "The OCR data that goes into the image.", "the system's"),
    "layout_max_pages": (_LAYOUT, "N", "With more pages, use the light reader.", "30"),
    "layout_timeout": (_LAYOUT, "TIME", "Time for the layout reader.", "60s"),
    "layout_memory": (_LAYOUT, "SIZE", "Memory for the layout reader.", "4GiB"),
    "cache": (_KEEPING, "DIR", "Keep the pages' text in this folder.", None),
    "cache_size": (_KEEPING, "SIZE", "Size at which the cache evicts.", "1GiB"),
    "metrics_file": (_KEEPING, "FILE", "Write Prometheus metrics here.", None),
    "host": (_SERVER, "ADDRESS", "Listen here.", "127.0.0.1"),
    "port": (_SERVER, "N", "0 takes a free one.", "9998"),
    "token_file": (_SERVER, "FILE", "Its first line is the token; or set SANDBOXX_TOKEN.", None),
    "allow_anonymous": (_SERVER, None, "Serve other hosts without a token.", None),
    "allow_layout": (_SERVER, None, "Let clients ask for layout, which takes more memory.", None),
    "queue": (_SERVER, "N", "Requests that may wait beyond --jobs.", "1000"),
    "spool": (_SERVER, "SIZE", "Disk for waiting uploads, and as much for answers.", "2GiB"),
    "client_timeout": (_SERVER, "TIME", "How far a slow client may fall behind.", "20s"),
    "jobs": (_BULK, "N", "Sandboxes that read at a time.", "what cores and memory allow"),
    "reuse": (_BULK, "N", "Documents that share a sandbox, in turn. Faster, and weaker.", "1"),
}

ENGINE = ("engine", "runtime", "image", "base", "build", "tessdata")
SANDBOX = (*ENGINE, "memory", "cpus", "pids")
LIMITS = (*SANDBOX, "timeout", "attempts", "deadline", "max_input", "max_unpacked", "formats")
CONTENT = ("max_text", "depth", "max_children", "ocr", "ocr_language")
LAYOUT = ("layout_max_pages", "layout_timeout", "layout_memory")
CACHE = ("cache", "cache_size")
READING = (*LIMITS, *CONTENT, "to", *LAYOUT, *CACHE, "metrics_file")
BULK = ("jobs", "reuse")
SERVER = tuple(name for name, row in _FLAGS.items() if row[0] == _SERVER)

_LONGEST_PASSWORD = 1 << 12

File = Annotated[str, typer.Argument(metavar="FILE", help="The document, or - for stdin.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Pages = Annotated[
    str | None,
    typer.Option(metavar="RANGES", help="Only these pages, slides or sheets: 1-20,35,40-"),
]
Layout = Annotated[
    bool,
    typer.Option(
        "--layout", help="PDF: take the heavier route to its layout.", rich_help_panel=_LAYOUT
    ),
]
PasswordFile = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Its first line is the password; or set SANDBOXX_PASSWORD."),
]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parameter(name: str, kind: Any, option: object, default: object = None) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=Annotated[kind, option])


def with_settings(
    *names: str,
    defaults: Mapping[str, object] | None = None,
    kind: type[settings.Settings] = settings.Settings,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Replace a command's `settings` parameter with these settings' flags, --config and -v.

    `defaults` are this command's own, below the file, the variables and the flags.
    """
    config = typer.Option(metavar="FILE", help="TOML file of settings; or set SANDBOXX_CONFIG.")
    verbose = typer.Option("--verbose", "-v", help="Log each attempt to stderr.")
    added = [_parameter("config", str | None, config), _parameter("verbose", bool, verbose, False)]
    for name in names:
        panel, placeholder, meaning, shown = _FLAGS[name]
        shown = str((defaults or {}).get(name) or shown or "")
        option = typer.Option(
            metavar=placeholder,
            help=f"{meaning} Default: {shown}." if shown else meaning,
            show_default=False,
            rich_help_panel=panel,
        )
        added.append(_parameter(name, str | None if placeholder else bool | None, option))

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command, assigned=("__name__", "__doc__"))
        def wrapper(*, verbose: bool, **arguments: object) -> Any:
            logging.getLogger("sandboxx").setLevel(logging.INFO if verbose else logging.WARNING)
            given = {name: arguments.pop(name) for name in ("config", *names)}
            loaded = settings.load(given, defaults=defaults, spell=_flag, kind=kind)
            return command(settings=loaded, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        wrapper.__dict__["__signature__"] = inspect.Signature([*own, *added])
        wrapper.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
        return wrapper

    return decorate


def password(file: str | None) -> str | None:
    if file is None:
        return os.environ.get("SANDBOXX_PASSWORD") or None
    try:
        with Path(file).open(encoding="utf-8-sig") as lines:
            return lines.readline(_LONGEST_PASSWORD).removesuffix("\n") or None
    except OSError as error:
        raise ConfigError(f"--password-file {file} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"--password-file {file} is not UTF-8; save it as UTF-8") from None
