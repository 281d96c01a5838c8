"""Our readers with no sandbox, on one file. For comparison only."""

import sys
from pathlib import Path

from sandboxx.protocol.job import Job
from sandboxx_guest.runtime import reading
from sandboxx_guest.shared.formats import READERS

if __name__ == "__main__":
    job = Job(readers={name: next(iter(readers)) for name, readers in READERS.items()})
    records: list[bytes] = []
    reading.run(Path(sys.argv[1]).read_bytes(), job.options(), records.append)
    print(b"".join(records).decode(errors="replace"))
