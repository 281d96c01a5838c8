"""What the fuzzers of the word-processing readers share."""

import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import atheris

from sandboxx_guest.output.writer import WHOLE, Output
from sandboxx_guest.shared.errors import Enough, Refusal, is_damage

ROOT = Path(__file__).parent.parent
FILES = ROOT / "tests/guest/files"
sys.path += [str(ROOT / "tests"), str(ROOT / "hostile-corpus")]  # the builders of the seeds

_JOB = {**WHOLE, "max_text": 1 << 16, "max_unpacked": 1 << 24, "ocr": True}


def try_reader(read: Callable[[Output], None]) -> None:
    """Any error but a refusal or damage is a finding."""
    try:
        read(Output(len, _JOB))
    except (Enough, Refusal):
        pass
    except Exception as error:
        if not is_damage(error):
            raise


def run(name: str, target: Callable[[bytes], None], seeds: Iterable[bytes], *options: str) -> None:
    corpus = Path(tempfile.gettempdir(), "sandboxx-fuzz", name)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = (f"-artifact_prefix={corpus}-", "-timeout=10", *options, *sys.argv[1:], str(corpus))
    atheris.Setup([sys.argv[0], *options], target)
    atheris.Fuzz()
