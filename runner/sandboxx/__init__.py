"""Text from files that nobody trusts, read in a disposable sandbox.

The names in `__all__` and the two modules of `integrations` are the whole public API. Every other
module of this package is internal.
"""

import importlib

from sandboxx._version import __version__

TYPE_CHECKING = False  # importing `typing` for it would delay the sandbox's start
if TYPE_CHECKING:
    from sandboxx.api import Sandbox, extract
    from sandboxx.async_api import AsyncSandbox
    from sandboxx.config.settings import Options
    from sandboxx.model.errors import ConfigError
    from sandboxx.model.result import Active, Attempt, Child, Notice, Page, Result

__all__ = [
    "Active",
    "AsyncSandbox",
    "Attempt",
    "Child",
    "ConfigError",
    "Notice",
    "Options",
    "Page",
    "Result",
    "Sandbox",
    "__version__",
    "extract",
]

# Each loads when it is first used, so that a command loads only what it needs.
_MODULES = {
    "Sandbox": "api",
    "extract": "api",
    "AsyncSandbox": "async_api",
    "Options": "config.settings",
    "ConfigError": "model.errors",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'sandboxx' has no attribute {name!r}")
        return getattr(
            importlib.import_module(f"sandboxx.{_MODULES.get(name, 'model.result')}"), name
        )
