"""Running a long step of a build, with its progress logged."""

import logging
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx_guest.shared.text import one_line

log = logging.getLogger("sandboxx")


def run_step(command: Sequence[str | Path], deadline: Deadline, advice: str = "") -> None:
    """A step that fails gives its cause in the last line on its stderr."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SANDBOXX_")}  # secrets
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment,
            bufsize=0,
            start_new_session=True,
        ) as step,
    ):
        assert step.stdout
        try:
            while True:
                deadline.check()
                if select.select([step.stdout], [], [], 0.1)[0]:
                    if not (line := step.stdout.readline()):
                        break
                    log.warning("  %s", one_line(line.decode(errors="replace")))
        except BaseException:
            os.killpg(step.pid, signal.SIGKILL)
            raise
        if step.wait():
            errors.seek(0)
            last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            message = f"the image cannot be built: {one_line(last)[:400]}"
            raise EngineError(f"{message}; {advice}" if advice else message)
