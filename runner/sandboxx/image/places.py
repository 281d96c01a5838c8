"""Where images are kept, and how the Python in one is started."""

import os

NOBODY = 65534
PYTHON = ("/opt/python/bin/python3", "-BXutf8", "-c")
# Imports make no garbage, so the collector waits for `main`.
STARTING = (
    "import gc; gc.disable(); from sandboxx_guest.runtime.{} import main;"
    " gc.freeze(); gc.enable(); main()"
)
# One malloc arena and one worker, or threads eat the address space.
ENVIRONMENT = {"LD_LIBRARY_PATH": "/lib", "MALLOC_ARENA_MAX": "1", "TOKIO_WORKER_THREADS": "1"}


def home() -> str:
    """Root's is outside its home folder, since bubblewrap reads it as an unprivileged user."""
    if chosen := os.environ.get("SANDBOXX_IMAGE_DIR"):
        return os.path.realpath(chosen)
    if os.geteuid() == 0:
        return "/var/cache/sandboxx"
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(caches, "sandboxx")
