"""Faults in the zip or compound file around a document, and files that are no document."""

import base64

from generators.binary import MARKED_TEXT, MARKERS, TWO_CELLS
from generators.office import marked_docx, marked_pptx, marked_rows
from generators.registry import document, noise
from generators.writers import archive, binary, compound, ooxml
from generators.writers.deflate import Content, Repeat

_BODY = "word/document.xml"


def _padding(mebibytes: int) -> Repeat:
    """Blanks, broken up so that no limit on the length of one text node ends the parse."""
    return Repeat("<padding/>".ljust(1 << 16), mebibytes << 4)


def _entry(part: Content | archive.Entry) -> archive.Entry:
    return part if isinstance(part, archive.Entry) else archive.deflated(part)


@document("empty.pdf")
def empty() -> bytes:
    return b""


@document("noise.docx")
def random_bytes() -> bytes:
    return noise(1 << 16)


@document("zip-no-directory.docx")
def no_directory() -> bytes:
    return archive.pack(marked_docx()).partition(b"PK\1\2")[0]


@document("zip-many-entries.docx")
def many_entries() -> bytes:
    return archive.pack(marked_docx() | {f"media/{n}": archive.stored(b"") for n in range(60_000)})


@document("zip-overlapping-entries.docx")
def overlapping_entries() -> bytes:
    aliases = {f"word/header{n}.xml": _BODY for n in range(1000)}
    return archive.pack(marked_docx(_padding(10)), aliases)


@document("zip-bomb-declared.docx")
def bomb_declared() -> bytes:
    return archive.pack(marked_docx(_padding(1100)))


@document("zip-bomb-undeclared.xlsx")
def bomb_undeclared() -> bytes:
    parts = ooxml.xlsx(marked_rows(_padding(1100)), MARKERS)
    sheet = "xl/worksheets/sheet1.xml"
    return archive.pack(parts | {sheet: _entry(parts[sheet])._replace(size=1000)})


@document("zip-bomb-in-slices.pptx")
def bomb_in_slices() -> bytes:
    parts = marked_pptx(*[[_padding(30)]] * 40)
    slide = _entry(parts["ppt/slides/slide2.xml"])
    return archive.pack(parts | {f"ppt/slides/slide{n}.xml": slide for n in range(2, 42)})


@document("zip-bomb-in-a-picture.docx")
def bomb_in_a_picture() -> bytes:
    parts = marked_docx(links=[("image", "media/image1.png")])
    return archive.pack(parts | {"word/media/image1.png": [Repeat(b"\0", 1100 << 20)]})


@document("zip-corrupt-deflate.docx")
def corrupt_deflate() -> bytes:
    parts = marked_docx()
    return archive.pack(parts | {_BODY: _entry(parts[_BODY])._replace(packed=noise(300))})


@document("zip-path-traversal.docx")
def path_traversal() -> bytes:
    outside = "../../../../sandboxx-corpus/no-such-file"
    parts = marked_docx(links=[("footnotes", f"{outside}.xml")])
    return archive.pack(parts | {f"{outside}.txt": "escaped"})


@document("ole-sector-loop.doc")
def sector_loop() -> bytes:
    """The last stream's chain bites its tail, and its declared size keeps a reader going."""
    data = compound.link(binary.doc(MARKED_TEXT), 16, 9)
    return compound.patch(data, compound.DIRECTORY + 2 * compound.ENTRY + 120, 2**31 - 1)


@document("ole-directory-loop.xls")
def directory_loop() -> bytes:
    return compound.link(binary.xls(MARKERS, TWO_CELLS), 0, 0)


@document("ole-sibling-loop.ppt")
def sibling_loop() -> bytes:
    return compound.patch(binary.ppt(), compound.DIRECTORY + 2 * compound.ENTRY + 68, 1, 2)


@document("ole-table-list-loop.xls")
def table_list_loop() -> bytes:
    """The list of allocation table sectors (the DIFAT) goes on in a sector that follows itself."""
    data = binary.xls(MARKERS, TWO_CELLS)
    added, laps = len(data) // compound.SECTOR - 1, 1_000_000
    data = compound.patch(compound.patch(data, 44, 109 + 127 * laps), 68, added, laps)
    return data + compound.patch(bytes(compound.SECTOR), 0, *[added - 1] * 127, added)


@document("ole-truncated.doc")
def truncated() -> bytes:
    return binary.doc(MARKED_TEXT)[:1500]


@document("ole-key-stretching.xlsx")
def key_stretching() -> bytes:
    """Trying Excel's default password costs 4 billion hashes. [MS-OFFCRYPTO] allows 10 million."""
    schema = "http://schemas.microsoft.com/office/2006"
    short, long = (base64.b64encode(noise(size)).decode() for size in (16, 64))
    cipher = (
        'saltSize="16" blockSize="16" keyBits="128" hashSize="64" cipherAlgorithm="AES"'
        f' cipherChaining="ChainingModeCBC" hashAlgorithm="SHA512" saltValue="{short}"'
    )
    xml = (
        f'<encryption xmlns="{schema}/encryption" xmlns:p="{schema}/keyEncryptor/password">'
        f'<keyData {cipher}/><dataIntegrity encryptedHmacKey="{long}" encryptedHmacValue="{long}"/>'
        f'<keyEncryptors><keyEncryptor uri="{schema}/keyEncryptor/password">'
        f'<p:encryptedKey spinCount="4000000000" {cipher} encryptedVerifierHashInput="{short}"'
        f' encryptedVerifierHashValue="{long}" encryptedKeyValue="{short}"/>'
        "</keyEncryptor></keyEncryptors></encryption>"
    )
    return compound.pack(
        {
            "EncryptionInfo": b"\4\0\4\0\x40\0\0\0" + xml.encode().ljust(4096),
            "EncryptedPackage": (4096).to_bytes(8, "little") + noise(4096),
        }
    )
