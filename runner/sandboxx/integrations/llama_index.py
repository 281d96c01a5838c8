"""A reader for LlamaIndex. It needs the extra `llama-index`."""

from collections.abc import Iterator
from os import PathLike
from typing import Any, Unpack

from llama_index.core.readers.base import BaseReader
from llama_index.core.schema import Document

from sandboxx import Options, Sandbox
from sandboxx.integrations import facts


class SandboxxReader(BaseReader):
    """One Document for each file. A file that is not read raises ValueError."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._sandbox = Sandbox(**options)

    def lazy_load_data(
        self, file: str | PathLike[str], extra_info: dict[str, Any] | None = None, fs: Any = None
    ) -> Iterator[Document]:
        """`fs` is the fsspec filesystem that SimpleDirectoryReader passes for a remote folder."""
        with (fs.open if fs else open)(file, "rb") as source:
            result = self._sandbox.extract(source)
        yield Document(text=result.text, metadata=facts(result) | (extra_info or {}))
