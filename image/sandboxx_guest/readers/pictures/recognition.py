"""Tesseract: which way up a page is, in which script, and its words."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from PIL import Image

from sandboxx_guest.shared.errors import Refusal

os.environ["OMP_THREAD_LIMIT"] = "1"
import tesserocr

DATA = "/opt/sandboxx/tessdata"
INSTALL = (
    "apt-get install tesseract-ocr-osd tesseract-ocr-script-latn tesseract-ocr-script-cyrl"
    " tesseract-ocr-script-hans"
)

SURE = 75  # a mean confidence that ends the search. The wrong script gives about 30
_USUAL_MODELS = ("Latin", "Cyrillic", "HanS")
# Where the detector's name for a script is not that of its model.
_MODELS = {"Han": "HanS", "Hiragana": "Japanese", "Katakana": "Japanese", "Korean": "Hangul"}
_CLEARLY_TURNED = 5  # the detector's confidence
_SEARCH_SECONDS = 15
# Sauvola's thresholds, which hold under noise and shadows. And messages to stderr: the binding's own
# choice is a file, which a reader may not open.
_VARIABLES = {"thresholding_method": "2", "debug_file": ""}


class Word(NamedTuple):
    block: int
    paragraph: int
    left: int
    top: int
    right: int
    bottom: int
    confidence: float
    text: str


Line = list[Word]


def letters(words: list[Word]) -> int:
    return sum(character.isalnum() for word in words for character in word.text)


def confidence(words: list[Word]) -> float:
    """By the letter, so that specks count for little."""
    return sum(word.confidence * letters([word]) for word in words) / (letters(words) or 1)


@dataclass
class Reading:
    lines: list[Line]

    @property
    def confidence(self) -> float:
        return confidence([word for line in self.lines for word in line])


class Recogniser:
    """Keeps the models that it has loaded for the next page."""

    def __init__(self, languages: str | None) -> None:
        self._languages = languages
        self._loaded: dict[str, Any] = {}
        if missing := [name for name in (languages or "Latin+osd").split("+") if not _has(name)]:
            advice = f"apt-get install tesseract-ocr-{missing[0].lower().replace('_', '-')}"
            is_language = languages and missing[0].islower()
            raise Refusal(
                "unsupported",
                f"the OCR data {missing[0]} is not in the image;"
                f" run `{advice if is_language else INSTALL}`, or name a folder with --tessdata",
            )

    def unload(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].End()

    def read(self, picture: Image.Image) -> Reading:
        """The likeliest script and turn first, and others while the result is in doubt."""
        best, began = Reading([]), time.monotonic()
        for model, degrees in dict.fromkeys(self._guesses(picture)):
            reading = self._recognise(picture.rotate(degrees, expand=True), model)
            best = max(best, reading, key=lambda found: found.confidence)
            if best.confidence >= SURE or time.monotonic() - began > _SEARCH_SECONDS:
                break
        return best

    def _guesses(self, picture: Image.Image) -> Iterator[tuple[str, int]]:
        found = None
        if _has("osd"):
            found = self._engine("osd", picture).DetectOrientationScript()
        degrees = found["orient_deg"] if found else 0
        script = found["script_name"] if found else "Latin"
        detected = (_MODELS.get(script, script), *_USUAL_MODELS)
        models = [self._languages] if self._languages else list(filter(_has, detected))
        yield from ((model, degrees) for model in models)
        if not found or found["orient_conf"] < _CLEARLY_TURNED:
            yield from ((model, 0) for model in models)
            usual = self._languages or "Latin"
            yield from ((usual, turn) for turn in (180, 90, 270))

    def _engine(self, model: str, picture: Image.Image) -> Any:
        if model not in self._loaded:
            mode = tesserocr.PSM.OSD_ONLY if model == "osd" else tesserocr.PSM.AUTO
            try:
                self._loaded[model] = tesserocr.PyTessBaseAPI(DATA, model, mode, variables=_VARIABLES)
            except RuntimeError:
                raise Refusal("unsupported", f"the OCR data {model} is damaged") from None
        engine = self._loaded[model]
        engine.SetImageBytes(picture.tobytes(), picture.width, picture.height, 1, picture.width)
        return engine

    def _recognise(self, picture: Image.Image, model: str) -> Reading:
        engine = self._engine(model, picture)
        rows = [line.split("\t") for line in engine.GetTSVText(0).split("\n")]
        engine.Clear()
        words = [row for row in rows if row[0] == "5" and row[11].strip()]
        return Reading([list(map(_word, line)) for _, line in groupby(words, lambda row: row[2:5])])


def _has(model: str) -> bool:
    return os.path.exists(f"{DATA}/{model}.traineddata")


def _word(row: list[str]) -> Word:
    left, top, width, height = map(int, row[6:10])
    box = left, top, left + width, top + height
    return Word(int(row[2]), int(row[3]), *box, float(row[10]), row[11].strip())
