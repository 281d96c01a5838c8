"""Generated documents. The writers are those of the hostile corpus."""

import itertools
import random
import sys
from pathlib import Path

CORPUS = Path(__file__).resolve().parents[1] / "hostile-corpus"
sys.path.insert(0, str(CORPUS))

from generators import DOCUMENTS, ordinary  # noqa: E402
from generators.writers import archive, ooxml, pdf  # noqa: E402

__all__ = ["CORPUS", "DOCUMENTS", "archive", "ooxml", "ordinary", "pdf"]

SMALL_PDF = ordinary.pdf(4)
SMALL_PDF_END = "Page 4 of 4"
_SYLLABLES = [consonant + vowel for consonant in "bdgklmnprst" for vowel in "aeiou"]
# By rank. The nth word is n times rarer than the first, as in prose.
WORDS = random.Random(1).sample(list(map("".join, itertools.product(_SYLLABLES, repeat=3))), 50_000)
_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def letter(number: int) -> bytes:
    """A docx of 1,000 words, another for each number."""
    rng = random.Random(number)
    lines = (" ".join(rng.choices(WORDS, cum_weights=_WEIGHTS, k=100)) for _ in range(10))
    return archive.pack(ooxml.docx(list(map(ooxml.paragraph, lines))))


def letters(folder: Path, count: int) -> Path:
    """A folder of them, a hundred to a subfolder."""
    if not (folder := folder / f"letters-{count}").exists():
        for number in range(count):
            path = folder / str(number // 100) / f"{number}.docx"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(letter(number))
    return folder


def mixed() -> dict[str, bytes]:
    kinds = {"pdf": ordinary.pdf, "docx": ordinary.docx, "pptx": ordinary.pptx}
    files = {f"{n}.{kind}": make(n) for kind, make in kinds.items() for n in range(1, 33)}
    sheets = {"xlsx": ordinary.xlsx, "ods": ordinary.ods}
    return files | {f"{n}.{kind}": sheets[kind](n * 10) for kind in sheets for n in range(1, 33)}
