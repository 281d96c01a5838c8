"""The corpus. `DOCUMENTS` maps each file's name to the function that makes its bytes."""

# Importing a family registers its documents.
from generators import binary, containers, office, opendocument, ordinary, pdf, rtf  # noqa: F401
from generators.registry import DOCUMENTS

__all__ = ["DOCUMENTS"]
