"""Starting the template on a guess, so that it loads its readers while the host loads its own code.

The guess decides nothing: the engine takes this template only if it would have started the very
same command. It has seen no document, and is ended if nobody takes it.
"""

import _socket
import os
import subprocess
from contextlib import suppress

from sandboxx.image import places
from sandboxx.model.errors import EngineError
from sandboxx.sandbox import bwrap

Started = tuple[subprocess.Popen[bytes], _socket.socket]

_started: dict[tuple[str, ...], Started] = {}


def _newest_root() -> str:
    with os.scandir(places.home()) as entries:
        roots = [entry for entry in entries if entry.name.startswith("root-")]
    return max(roots, key=lambda root: root.stat().st_ctime).path


def begin(format_name: str) -> None:
    """Call it from the main thread, since bubblewrap dies with the thread that started it."""
    with suppress(OSError, ValueError, StopIteration, EngineError):
        paths = (os.path.join(folder, "bwrap") for folder in os.get_exec_path())
        program = next(path for path in paths if os.access(path, os.X_OK))
        words = [program, *bwrap.arguments(_newest_root()), *bwrap.template_command()]
        _, orders = _started[tuple(words)] = bwrap.start_template(words)
        orders.send(b'{"formats": ["%b"], "preload": false}' % format_name.encode())


def take(words: list[str]) -> Started | None:
    return _started.pop(tuple(words), None)


def end() -> None:
    while _started:
        process, orders = _started.popitem()[1]
        orders.close()
        bwrap.finish(process)
