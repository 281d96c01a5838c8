"""What sandboxx is compared with."""

import sys
from pathlib import Path

from measuring import call, sandboxx

_SCRIPT = """
import sys, pymupdf
for page in pymupdf.open(stream=sys.stdin.buffer.read(), filetype="pdf"):
    print(page.get_text())
"""


def docker_run() -> list[str]:
    """What one would write by hand: PyMuPDF on stdin, in our image and under our limits."""
    flags = """--rm --interactive --network none --read-only --user 65534 --cap-drop ALL
        --security-opt no-new-privileges --log-driver none --memory 1g --memory-swap 1g --cpus 1
        --pids-limit 64 --env LD_LIBRARY_PATH=/lib --entrypoint /opt/python/bin/python3"""
    image = sandboxx("image", "build", "--engine", "docker").strip()
    return ["docker", "run", *flags.split(), image, "-c", _SCRIPT]


def unsandboxed(path: Path) -> str:
    return call(sys.executable, Path(__file__).with_name("unsandboxed.py"), path)
