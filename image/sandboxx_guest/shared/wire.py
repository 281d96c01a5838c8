"""Constants of the conversation between host and sandbox. Standard library only.

The host sends a JOB header, then the options as JSON, then the document. The supervisor answers
in frames. Its DATA frames carry the reader's bytes, which form a stream of records. Frames and
records both start with a HEADER.
"""

import struct

VERSION = 1

# Kind, options' length, document's length, seconds allowed.
JOB = struct.Struct(">cIQd")
READ_JOB = b"R"
CHECK_JOB = b"C"  # one of the doctor's checks; it has no document

# Kind, payload's length.
HEADER = struct.Struct(">cI")
MAX_PAYLOAD = 1 << 19
MAX_JSON = 1 << 13

# Frames, written by the supervisor.
HELLO = b"H"  # JSON: the protections found in force
DATA = b"D"  # bytes of the reader's records
NOISE = b"N"  # bytes of the reader's stderr
USAGE = b"U"  # JSON: cpu_seconds, memory and peak_memory of the running reader
EXIT = b"X"  # JSON: status, cpu_seconds, peak_memory

# Records, written by the reader.
CONFINED = b"s"  # empty; sent before the first byte of the job is read
READER = b"r"  # JSON: format, reader (null until one is chosen)
COUNT = b"c"  # JSON: pages, encrypted
PAGE = b"p"  # JSON: number, label
TEXT = b"t"  # UTF-8, whole characters
PAGE_END = b"q"  # JSON: cut
WARNING = b"w"  # JSON: code, message; about the open page, or else the document
END = b"e"  # JSON: outcome, message

# The reader's exit status that must go with each outcome of an END record.
OUTCOME_STATUS = {
    "ok": 0,
    "unsupported": 2,
    "corrupt": 2,
    "encrypted": 2,
    "too_large": 2,
    "unsafe": 2,
    "oom": 3,
}
# The supervisor's exit status when its own deadline passes.
DEADLINE_STATUS = 124
DEADLINE_GRACE_SECONDS = 2
CPU_GRACE_SECONDS = 5
IDLE_SECONDS = 600  # how long a sandbox waits for a job

WARNING_CODES = ("no_text_layer", "damaged", "embedded_files")
MAX_WARNINGS = 64  # different ones in a document
MAX_PAGE_WARNINGS = 4
MAX_PAGES = 100_000
MAX_LABEL = 100
MAX_MESSAGE = 300
