"""The command line. A command parses its arguments, calls the package and renders."""

import errno
import gc
import importlib
import os
import sys
import traceback
from typing import Annotated

import typer

from sandboxx._version import __version__
from sandboxx.cli import signals, terminal
from sandboxx.cli.exits import ERROR_CODES, Exit
from sandboxx.files import open_limit
from sandboxx.model.errors import SandboxxError

# Each is a module here, with a function `command` and its `EXAMPLES`, or with a Typer `group`.
COMMANDS = (
    "extract",
    "batch",
    "probe",
    "index",
    "search",
    "status",
    "serve",
    "worker",
    "sweep",
    "doctor",
    "image",
    "cache",
    "prune",
)
_WITH_NO_SANDBOX = ("search", "status", "cache")


def _show_version(asked: bool) -> None:
    if asked:
        terminal.emit([f"sandboxx {__version__}\n"])
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Get the text out of documents, mail, archives and scans that nobody trusts.

    Each document is read in a disposable sandbox. Start with: sandboxx extract report.pdf
    """


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = importlib.import_module(f"sandboxx.cli.{name}")
        if hasattr(module, "group"):
            app.add_typer(module.group, name=name)
        else:
            examples = "\n\n".join(("Examples:", *module.EXAMPLES))
            app.command(name, epilog=examples)(module.command)
    return app


def _run(arguments: list[str]) -> int:
    # Setting up every command would take longer than a cache hit does.
    named = tuple(word for word in arguments[:1] if word in COMMANDS)
    if named and named[0] not in _WITH_NO_SANDBOX:
        open_limit.make_room(1)
    app = build_app(named if named or arguments == ["--version"] else COMMANDS)
    gc.freeze()
    gc.enable()
    try:
        status = app(arguments or ["--help"], prog_name="sandboxx", standalone_mode=False)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)().rstrip(".")
        terminal.say(f"{message}; see `{' '.join(('sandboxx', *named))} --help`")
        return Exit.USAGE
    return int(status or 0) if arguments else Exit.USAGE


def _report_unexpected(error: Exception) -> Exit:
    if isinstance(error, OSError) and error.errno == errno.EMFILE:
        terminal.say(open_limit.advice())
        return Exit.ENGINE
    if os.environ.get("SANDBOXX_DEBUG"):
        traceback.print_exc()
    terminal.say(f"this is a bug: {error!r}; please report it, with SANDBOXX_DEBUG=1 set")
    return Exit.BUG


def run() -> int:
    """Returns the exit code."""
    try:
        signals.install()
        terminal.set_up()
        status = _run(sys.argv[1:])
    except signals.Stopped as stop:
        status = stop.status
    except SandboxxError as error:
        terminal.say(str(error))
        status = ERROR_CODES.get(type(error), Exit.BUG)
    except Exception as error:
        status = _report_unexpected(error)
    signals.ignore()
    return status
