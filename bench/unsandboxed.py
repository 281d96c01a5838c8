"""Our readers with no sandbox: a file in this process, or a folder in two. For comparison only."""

import os
import sys
from pathlib import Path

from sandboxx.protocol.job import Job
from sandboxx_guest.runtime import reader_process, reading
from sandboxx_guest.shared.formats import READERS

_OPTIONS = Job(readers={name: next(iter(all_)) for name, all_ in READERS.items()}).options()


def read(path: Path) -> str:
    records: list[bytes] = []
    reading.run(path.read_bytes(), _OPTIONS, records.append)
    return b"".join(records).decode(errors="replace")


def read_in_fork(path: Path) -> str:
    """What a fresh process costs, with no confinement, no supervisor and no checks."""
    if not (pid := os.fork()):
        read(path)
        os._exit(0)
    os.waitpid(pid, 0)
    return ""


if __name__ == "__main__":
    if (named := Path(sys.argv[1])).is_file():
        print(read(named))
    else:
        from concurrent.futures import ProcessPoolExecutor

        files = [Path(top, name) for top, _, names in os.walk(named) for name in names]
        if fork := "--fork" in sys.argv[2:]:
            reader_process.preload(os.open(os.devnull, os.O_WRONLY))
        with ProcessPoolExecutor(2) as processes:
            sys.stdout.writelines(processes.map(read_in_fork if fork else read, files))
