"""The command's entry. Most of a small file's time is imports, so the sandbox starts first."""

import gc
import os
import sys

from sandboxx.sandbox import head_start
from sandboxx_guest.shared.formats import READERS

# With one of these, the image or the reader may be another, or none may be needed.
_SETTINGS_AGAINST = ("cache", "config", "image", "runtime", "base", "formats")
_WORDS_AGAINST = (*(f"--{name}" for name in _SETTINGS_AGAINST), "--help", "docker")
_VARIABLES_AGAINST = (*(f"SANDBOXX_{name.upper()}" for name in _SETTINGS_AGAINST), "DOCKER_HOST")


def _may_take_a_template(arguments: list[str]) -> bool:
    """Under systemd an ordinary user's template has to start in a scope, which is not guessed."""
    if sys.platform != "linux" or arguments[:1] not in (["extract"], ["probe"]):
        return False
    words = [os.environ.get("SANDBOXX_ENGINE"), *(w for a in arguments for w in a.split("=", 1))]
    if any(word in words for word in _WORDS_AGAINST) or any(map(os.getenv, _VARIABLES_AGAINST)):
        return False
    return not (os.geteuid() and os.path.exists("/run/systemd/system"))


def _run() -> int:
    try:
        if _may_take_a_template(sys.argv[1:]):
            endings = (argument.rpartition(".")[2].lower() for argument in sys.argv[2:])
            head_start.begin(next((ending for ending in endings if ending in READERS), ""))

        from sandboxx import cli

        return cli.run()
    finally:
        head_start.end()


def main() -> None:
    gc.disable()  # until the command's modules are loaded, none of which is garbage
    status = _run()
    if sys.argv[1:2] == ["extract"] and not status:
        if sys.stdout:
            sys.stdout.flush()
        os._exit(status)  # all is closed, and taking the modules apart would only cost time
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
