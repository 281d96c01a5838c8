"""Apache Tika's native build on a folder, in two processes, with no sandbox and no OCR."""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any


@cache
def _extractor() -> Any:
    from iscc_tika import Extractor, PdfOcrStrategy, PdfParserConfig, TesseractOcrConfig

    no_ocr = PdfParserConfig().set_ocr_strategy(PdfOcrStrategy.NO_OCR)
    extractor = Extractor().set_ocr_config(TesseractOcrConfig().set_skip_ocr(True))
    return extractor.set_pdf_config(no_ocr).set_extract_string_max_length(1 << 27)


def read(path: Path) -> str:
    with suppress(TypeError):  # which is how it refuses a file
        return str(_extractor().extract_file_to_string(str(path))[0])
    return ""


if __name__ == "__main__":
    files = sorted(path for path in Path(sys.argv[1]).rglob("*") if path.is_file())
    with ProcessPoolExecutor(2) as processes:
        sys.stdout.writelines(processes.map(read, files))
