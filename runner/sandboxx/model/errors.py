"""Every error that the host package raises. Of these, only ConfigError is public."""


class SandboxxError(Exception):
    """An expected error. Its message is one line that says what to do."""


class ConfigError(SandboxxError, ValueError):
    """An option, a SANDBOXX_* variable or the configuration file is wrong."""


class InputError(SandboxxError):
    """An input is missing, cannot be read, or changed while it was read."""


class OutputError(SandboxxError):
    """An output cannot be written."""


class EngineError(SandboxxError):
    """No sandbox is to be had. This is never the document's fault."""


class TooLarge(SandboxxError):
    """An input is over `max_input`."""


class Violation(SandboxxError):
    """A sandbox broke the rules of the conversation."""


class Cancelled(SandboxxError, RuntimeError):
    """Nobody waits for this document any more, or its Sandbox is closed."""


class Overdue(SandboxxError):
    """A deadline has passed."""


class TooMuchUnpacked(SandboxxError):
    """A document and the files inside it inflate to more than `max_unpacked`."""


class NotInCache(SandboxxError):
    """A file came from the cache, and one of its children is not there whole."""
