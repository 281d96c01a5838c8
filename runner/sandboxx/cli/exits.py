"""The exit codes, which scripts depend on."""

from enum import IntEnum

from sandboxx.model.errors import ConfigError, EngineError, InputError, OutputError
from sandboxx.model.result import Result


class Exit(IntEnum):
    OK = 0
    SOME_FAILED = 1  # for `search`: no match
    UNREADABLE = 2
    USAGE = 64
    INPUT = 66
    ENGINE = 69
    BUG = 70
    OUTPUT = 74
    RETRY = 75


ERROR_CODES: dict[type, Exit] = {
    ConfigError: Exit.USAGE,
    InputError: Exit.INPUT,
    EngineError: Exit.ENGINE,
    OutputError: Exit.OUTPUT,
}
_BY_STATUS = {"ok": Exit.OK, "unreadable": Exit.UNREADABLE, "failed": Exit.RETRY}


def code_of(result: Result) -> Exit:
    if result.status == "error":
        return Exit[str(result.reason).upper()]
    return _BY_STATUS[result.status]
