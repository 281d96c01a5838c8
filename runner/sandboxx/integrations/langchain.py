"""A document loader for LangChain. It needs the extra `langchain`."""

import os
from collections.abc import Iterable, Iterator
from typing import Unpack

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from sandboxx import Options, Sandbox
from sandboxx.integrations import facts

Path = str | os.PathLike[str]


class SandboxxLoader(BaseLoader):
    """One Document for each file. A file that is not read raises ValueError."""

    def __init__(self, paths: Path | Iterable[Path], **options: Unpack[Options]) -> None:
        self._paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self._options = options

    def lazy_load(self) -> Iterator[Document]:
        with Sandbox(**self._options) as sandbox:
            for result in sandbox.extract_many(self._paths):
                yield Document(result.text, metadata=facts(result))
