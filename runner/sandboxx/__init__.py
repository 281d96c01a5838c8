"""Text from untrusted PDF, Office and OpenDocument files, read in a disposable sandbox.

The names in `__all__` are the whole public API. Every module of this package is internal.
"""

from sandboxx._version import __version__
from sandboxx.api import Sandbox, extract
from sandboxx.config.settings import Options
from sandboxx.model.errors import ConfigError
from sandboxx.model.result import Active, Attempt, Child, Notice, Page, Result

__all__ = [
    "Active",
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
