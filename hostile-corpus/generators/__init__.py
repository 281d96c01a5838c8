"""The corpus. `DOCUMENTS` maps each file's name to the function that makes its bytes."""

# Importing a family registers its documents.
from generators import (  # noqa: F401
    archives,
    binary,
    containers,
    mail,
    office,
    opendocument,
    ordinary,
    pdf,
    pictures,
    rtf,
    web,
)
from generators.registry import DOCUMENTS

__all__ = ["DOCUMENTS"]
