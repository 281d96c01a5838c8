"""Constants of the conversation between host and sandbox. Standard library only.

A sandbox greets, and the host tells it its purpose, once. For each job the host then sends a JOB
header, the options as JSON, and the document. The sandbox answers in frames. Its DATA frames carry
the reader's bytes, which form a stream of records. Frames and records both start with a HEADER.
"""

import struct

VERSION = 3

# A sandbox's purpose.
FOR_DOCUMENTS = b"R"
FOR_CHECKS = b"C"  # the doctor's, which run with no filter; such a sandbox reads no document

# Ticket, options' length, document's length, seconds allowed, and the format of the job before.
# The ticket is from the sandbox's last HELLO or EXIT, so no document can hold it.
JOB = struct.Struct(">16sIQd32s")

# Kind, payload's length.
HEADER = struct.Struct(">cI")
MAX_PAYLOAD = 1 << 19
MAX_JSON = 1 << 15

# Frames, written by the supervisor or the template.
HELLO = b"H"  # JSON: the protections found in force, and a ticket
DATA = b"D"  # bytes of the reader's records
USAGE = b"U"  # JSON: cpu_seconds, major_faults, memory and peak_memory of the running reader
EXIT = b"X"  # JSON: status, cpu_seconds, peak_memory; a ticket if it takes another job; overdue

# To the template: the seconds that one of its sandboxes has from now on.
SECONDS = struct.Struct(">d")

# Records, written by the reader.
CONFINED = b"s"  # empty; sent before the first byte of the job is read
UNCONFINED = b"u"  # UTF-8: why not; sent in its place
READER = b"r"  # JSON: format, reader (null until one is chosen)
COUNT = b"c"  # JSON: pages, encrypted
PAGE = b"p"  # JSON: number, label
TEXT = b"t"  # UTF-8, whole characters
MARKS = b"m"  # the open page's marks, in order, after all of its text; see marks.py
LINKS = b"l"  # UTF-8: targets of the open page's links, one a line, before its marks
PAGE_END = b"q"  # JSON: cut
WARNING = b"w"  # JSON: code, message; about the open page, or else the document
METADATA = b"a"  # JSON: key, value
ACTIVE = b"v"  # JSON: kind, detail
CHILD = b"k"  # JSON: name
BYTES = b"b"  # bytes of the open child
CHILD_END = b"z"  # JSON: reason (null if it is whole), message, size
END = b"e"  # JSON: outcome, message, unpacked, more_children, locked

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

WARNING_CODES = ("no_text_layer", "damaged", "embedded_files", "hidden_text")
MAX_WARNINGS = 64  # different ones in a document
MAX_PAGE_WARNINGS = 6
MAX_PAGES = 100_000
MAX_LABEL = 100
MAX_MESSAGE = 300

METADATA_KEYS = (
    *("title", "author", "subject", "keywords", "language", "application"),
    *("created", "modified", "to", "cc"),
)
MAX_METADATA = 2048  # characters of one value
ACTIVE_KINDS = ("macro", "javascript", "launch", "dde", "external_reference", "executable")
MAX_ACTIVE = 16  # of each kind
MAX_NAME = 1024
CHILD_REFUSALS = ("unsupported", "corrupt", "encrypted", "too_large", "unsafe")
