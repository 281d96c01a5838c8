"""Decrypt Office files, with msoffcrypto-tool."""

import io
from types import SimpleNamespace

from msoffcrypto.exceptions import InvalidKeyError
from msoffcrypto.format import doc97, ooxml, ppt97, xls97

from sandboxx_guest.containers.document import Document
from sandboxx_guest.shared.errors import Locked, Refusal, is_damage

# What Excel and PowerPoint encrypt with when a file is only protected against changes.
_EXCEL_DEFAULT = "VelvetSweatshop"
_POWERPOINT_DEFAULT = "/01Hannes Ruescher/01"

# By format: the library's class, and the passwords that Office tries without asking.
_KINDS = {
    "doc": (doc97.Doc97File, []),
    "xls": (xls97.Xls97File, [_EXCEL_DEFAULT]),
    "ppt": (ppt97.Ppt97File, [_POWERPOINT_DEFAULT]),
    "": (ooxml.OOXMLFile, [_EXCEL_DEFAULT]),
}

# The library rewrites these formats in a temporary file, and a reader can create none.
for _module in (doc97, xls97, ppt97):
    _module.tempfile = SimpleNamespace(TemporaryFile=io.BytesIO)


def decrypt(document: Document) -> tuple[bytes, bool]:
    """The plain file, and whether it took the user's password."""
    office_file, defaults = _KINDS[document.format]
    given = [document.password] if document.password else []
    for password in given + defaults:
        plain = io.BytesIO()
        try:
            file = office_file(io.BytesIO(document.data))
            file.load_key(password=password)
            file.decrypt(plain)
        except InvalidKeyError:
            continue
        except Exception as error:
            if not is_damage(error):
                raise
            raise Refusal(
                "encrypted", "its encryption is damaged or of an unsupported kind"
            ) from None
        return plain.getvalue(), password not in defaults
    raise Locked(document.password)
