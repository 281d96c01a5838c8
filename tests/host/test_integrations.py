"""With the real LangChain and LlamaIndex."""

import shutil

import pytest

from support.commands import EXAMPLES


def test_langchain(tmp_path):
    from sandboxx.integrations.langchain import SandboxxLoader

    files = [EXAMPLES / "invoice.pdf", EXAMPLES / "letter.docx"]
    invoice, letter = SandboxxLoader(files, to="markdown").load()
    assert "Rechnung" in invoice.page_content and "apron" in letter.page_content
    assert (letter.metadata["source"], letter.metadata["format"]) == (str(files[1]), "docx")
    (tmp_path / "junk").write_bytes(b"\1\0\2" * 9)
    with pytest.raises(ValueError, match="unsupported"):
        SandboxxLoader(tmp_path / "junk").load()


def test_llama_index(tmp_path):
    from llama_index.core import SimpleDirectoryReader

    from sandboxx.integrations.llama_index import SandboxxReader

    shutil.copy(EXAMPLES / "letter.docx", tmp_path)
    folder = SimpleDirectoryReader(tmp_path, file_extractor={".docx": SandboxxReader()})
    (letter,) = folder.load_data()
    assert "apron" in letter.text
    assert (letter.metadata["file_name"], letter.metadata["format"]) == ("letter.docx", "docx")
