"""Tesseract: which way up a page is, in which script, and its words."""

import os
import re
import time
from dataclasses import dataclass
from itertools import groupby
from statistics import median
from typing import Any, NamedTuple

from PIL import Image, ImageDraw, ImageFilter

from sandboxx_guest.readers.pictures import grids, restoring
from sandboxx_guest.shared.errors import Refusal

os.environ["OMP_THREAD_LIMIT"] = "1"
import tesserocr  # type: ignore[import-untyped]

DATA = "/opt/sandboxx/tessdata"
INSTALL = (
    "apt-get install tesseract-ocr-osd tesseract-ocr-script-latn tesseract-ocr-script-cyrl"
    " tesseract-ocr-script-hans"
)

SURE = 75  # a mean confidence that ends the search. The wrong script gives about 30
_WRONG, _DOUBTFUL_WORD = 45, 60
_SURE_WORD = 85
_LITTLE_INK = 0.01  # of the page
_LINES_A_PAGE = 100
_NEARLY = 0.95  # a plainer picture may give less at first: its lone figures are found later
_OTHER_SCRIPT = {"Latin": "Cyrillic", "Cyrillic": "Latin"}
# Cyrillic letters that have a Latin twin are no sign of a Russian word.
_LOOKS_LATIN = re.compile(r"[\W\d_АВЕЅІЈКМНОРСТХагеѕіјорсух]+")
_LATE_BLOCKS = 1 << 16  # where the numbers of a second pass's blocks start
_PATCHY = 0.04  # the share of letters in doubtful words
_USUAL_MODELS = ("Latin", "Cyrillic", "HanS")
# Where the detector's name for a script is not that of its model.
_MODELS = {"Han": "HanS", "Hiragana": "Japanese", "Katakana": "Japanese", "Korean": "Hangul"}
_CLEARLY_TURNED = 5  # the detector's confidence
_SEARCH_SECONDS = 15  # after which no further guess is begun
# Sauvola's thresholds, which hold under noise and shadows. And messages to stderr: the binding's
# own choice is a file, which a reader may not open.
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

    @property
    def surroundings(self) -> tuple[int, int, int, int]:
        margin = (self.bottom - self.top) // 4
        return self.left - margin, self.top - margin, self.right + margin, self.bottom + margin


Line = list[Word]


def letters(words: list[Word]) -> int:
    return sum(character.isalnum() for word in words for character in word.text)


def confidence(words: list[Word]) -> float:
    """By the letter, so that specks count for little."""
    return sum(word.confidence * letters([word]) for word in words) / (letters(words) or 1)


@dataclass
class Reading:
    lines: list[Line]
    model: str
    degrees: int

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line]

    @property
    def is_patchy(self) -> bool:
        """Much of it is read well, but not all."""
        words = self.words
        doubtful = letters([word for word in words if word.confidence < _DOUBTFUL_WORD])
        return self.confidence > _WRONG and doubtful > _PATCHY * letters(words)

    @property
    def confidence(self) -> float:
        return confidence(self.words)

    @property
    def worth(self) -> float:
        """It grows with the letters that it is sure of: a few sure words alone are no reading."""
        return sum((word.confidence - _WRONG) * letters([word]) for word in self.words)

    @property
    def word_height(self) -> float:
        """0 if it has no words. A misread one may span several lines."""
        words = [word for word in self.words if letters([word]) > 1]
        sure = [word for word in words if word.confidence >= _SURE_WORD]
        return median([word.bottom - word.top for word in sure or words] or [0])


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
        picture = restoring.straightened(restoring.evenly_lit(picture))
        until = time.monotonic() + _SEARCH_SECONDS
        guesses = self._guesses(picture)
        best = self._recognise(picture, *guesses[0])
        plainer = _plainer(picture, best.word_height or max(picture.size) / _LINES_A_PAGE)
        if plainer is not picture and time.monotonic() < until:
            if best.confidence < SURE:
                guesses = self._guesses(plainer)
            again = self._recognise(plainer, *guesses[0])
            if again.worth > _NEARLY * best.worth or best.confidence < SURE:
                best, picture = again, plainer
        for model, degrees in guesses[1:]:
            if best.confidence >= SURE or time.monotonic() > until:
                break
            best = _better(best, self._recognise(picture, model, degrees))
        if best.is_patchy and time.monotonic() < until:
            unspecked = picture.filter(ImageFilter.MedianFilter(3))
            again = self._recognise(unspecked, best.model, best.degrees)
            best, picture = (again, unspecked) if _better(best, again) is again else (best, picture)
        upright = picture.rotate(best.degrees, expand=True)
        other = None if self._languages else _OTHER_SCRIPT.get(best.model)
        # Russian pages are full of Latin words, which their model lacks. The reverse is rare.
        if other and _has(other) and (best.is_patchy or other == "Latin"):
            self._reread_doubtful_words(best, upright, other, until)
        if time.monotonic() < until and (best.confidence > _WRONG or not best.lines):
            if best.confidence >= SURE:  # elsewhere, the doubtful lines tell that it is no writing
                height = best.word_height
                best.lines = [line for line in best.lines if not _may_be_digits(line, height)]
            best.lines += self._overlooked(best, upright)
        return best

    def _reread_doubtful_words(
        self, reading: Reading, picture: Image.Image, model: str, until: float
    ) -> None:
        for line in reading.lines:
            follows_one = False  # foreign words come in runs
            for at, word in enumerate(line):
                is_doubtful = word.confidence < SURE and letters([word]) > 1
                least, follows_one = word.confidence + (0 if follows_one else 20), False
                if (is_doubtful or least == word.confidence) and time.monotonic() < until:
                    crop = picture.crop(word.surroundings)
                    found = self._lines(crop, model, tesserocr.PSM.SINGLE_LINE)
                    if found and (sure := confidence(found[0])) > max(SURE, least):
                        text = " ".join(new.text for new in found[0])
                        if least == word.confidence or not _LOOKS_LATIN.fullmatch(text):
                            line[at], follows_one = word._replace(text=text, confidence=sure), True

    def _overlooked(self, reading: Reading, picture: Image.Image) -> list[Line]:
        """The search for columns drops what fits none, such as a table's lone figures."""
        rest = picture.copy()
        eraser = ImageDraw.Draw(rest)
        for word in reading.words:
            eraser.rectangle(word.surroundings, 255)
        if not (ink := sum(rest.histogram()[:128])):
            return []
        # Only the first of these finds a single digit, and it is slow on a photo.
        is_little = ink < _LITTLE_INK * rest.width * rest.height
        mode = tesserocr.PSM.SINGLE_BLOCK if is_little else tesserocr.PSM.SPARSE_TEXT
        sure = (
            [
                word._replace(block=_LATE_BLOCKS + number)
                for word in line
                if word.confidence >= _SURE_WORD and (letters(line) > 1 or word.text.isdecimal())
            ]
            for number, line in enumerate(self._lines(rest, reading.model, mode))
        )
        return [line for line in sure if letters(line)]

    def _guesses(self, picture: Image.Image) -> list[tuple[str, int]]:
        found = None
        if _has("osd"):
            found = self._engine("osd", picture).DetectOrientationScript()
        degrees = found["orient_deg"] if found else 0
        script = found["script_name"] if found else "Latin"
        detected = (_MODELS.get(script, script), *_USUAL_MODELS)
        models = [self._languages] if self._languages else list(filter(_has, detected))
        usual = self._languages or "Latin"
        # On small print the detector may be sure and wrong, so upright is always tried.
        guesses = [(models[0], degrees), (usual, 0), *((model, degrees) for model in models)]
        if not found or found["orient_conf"] < _CLEARLY_TURNED:
            guesses += [*((model, 0) for model in models), *((usual, n) for n in (180, 90, 270))]
        return list(dict.fromkeys(guesses))

    def _engine(self, model: str, picture: Image.Image) -> Any:
        if model not in self._loaded:
            mode = tesserocr.PSM.OSD_ONLY if model == "osd" else tesserocr.PSM.AUTO
            try:
                self._loaded[model] = tesserocr.PyTessBaseAPI(
                    DATA, model, mode, variables=_VARIABLES
                )
            except RuntimeError:
                raise Refusal("unsupported", f"the OCR data {model} is damaged") from None
        engine = self._loaded[model]
        engine.SetImageBytes(picture.tobytes(), picture.width, picture.height, 1, picture.width)
        return engine

    def _recognise(self, picture: Image.Image, model: str, degrees: int) -> Reading:
        lines = self._lines(picture.rotate(degrees, expand=True), model, tesserocr.PSM.AUTO)
        return Reading(lines, model, degrees)

    def _lines(self, picture: Image.Image, model: str, segmentation: int) -> list[Line]:
        engine = self._engine(model, picture)
        engine.SetPageSegMode(segmentation)
        rows = [line.split("\t") for line in engine.GetTSVText(0).split("\n")]
        engine.Clear()
        words = [row for row in rows if row[0] == "5" and row[11].strip()]
        return [list(map(_word, line)) for _, line in groupby(words, lambda row: row[2:5])]


def _plainer(picture: Image.Image, word_height: float) -> Image.Image:
    """The same object, if there is nothing to gain."""
    large = restoring.enlarged(picture, word_height)
    height = word_height * large.width / picture.width
    return grids.without_grids(grids.without_grounds(large, height), height)


def _may_be_digits(line: Line, word_height: float) -> bool:
    """Single digits below one another pass for a line that runs downwards, and are misread."""
    height = max(word.bottom for word in line) - min(word.top for word in line)
    width = max(word.right for word in line) - min(word.left for word in line)
    if height > 2 * max(width, word_height):
        return confidence(line) < SURE
    return letters(line) <= 2 and confidence(line) < _DOUBTFUL_WORD


def _better(one: Reading, other: Reading) -> Reading:
    return other if (other.lines and not one.lines) or other.worth > one.worth else one


def _has(model: str) -> bool:
    return os.path.exists(f"{DATA}/{model}.traineddata")


def _word(row: list[str]) -> Word:
    left, top, width, height = map(int, row[6:10])
    box = left, top, left + width, top + height
    return Word(int(row[2]), int(row[3]), *box, float(row[10]), row[11].strip())
