"""Encrypted Office files."""

import hashlib
import io
import struct
import zipfile
import zlib
from base64 import b64encode

import olefile
from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4, Blowfish
from cryptography.hazmat.decrepit.ciphers.modes import CFB
from cryptography.hazmat.primitives.ciphers import Cipher
from msoffcrypto.method.ecma376_agile import ECMA376Agile

from generators.writers import compound

_SALT = bytes(range(16))


def locked_package(data, password):
    """A docx, xlsx or pptx, with fewer rounds of hashing than Office takes."""
    return ECMA376Agile.encrypt(password, io.BytesIO(data), spin_count=100)


def _rc4(password, block, data):
    """[MS-OFFCRYPTO] 2.3.5.2, with a key of 128 bits."""
    base = hashlib.sha1(_SALT + password.encode("utf-16-le")).digest()
    key = hashlib.sha1(base + struct.pack("<I", block)).digest()[:16]
    return Cipher(ARC4(key), None).encryptor().update(data)


def _record(kind, body, version=0):
    return struct.pack("<HHI", version, kind, len(body)) + body


def _session(password):
    header = struct.pack("<8I", 4, 0, 0x6801, 0x8004, 128, 1, 0, 0) + bytes(2)
    proof = _rc4(password, 0, bytes(16) + hashlib.sha1(bytes(16)).digest())
    verifier = struct.pack("<I16s16sI20s", 16, _SALT, proof[:16], 20, proof[16:])
    return _record(0x2F14, struct.pack("<HHII", 4, 2, 4, len(header)) + header + verifier, 0xF)


def locked_ppt(data, password):
    """[MS-PPT] 2.3.7, for a file that was saved once. LibreOffice cannot write this."""
    ole = olefile.OleFileIO(data)
    user = ole.openstream("Current User").read()
    plain = ole.openstream("PowerPoint Document").read()
    (at,) = struct.unpack_from("<I", user, 16)
    edit = bytearray(plain[at + 8 : at + 36])
    (directory,) = struct.unpack_from("<I", edit, 12)
    count = struct.unpack_from("<I", plain, directory + 8)[0] >> 20

    stream, offsets = b"", []
    for number, at in enumerate(struct.unpack_from(f"<{count}I", plain, directory + 12), 1):
        offsets.append(len(stream))
        (size,) = struct.unpack_from("<I", plain, at + 4)
        stream += _rc4(password, number, plain[at : at + 8 + size])
    offsets.append(len(stream))
    stream += _session(password)
    struct.pack_into("<I", edit, 12, len(stream))
    stream += _record(0x1772, struct.pack(f"<{count + 2}I", (count + 1) << 20 | 1, *offsets))

    name = 1400  # letters, which make the stream long enough to need no padding
    atom = struct.pack("<3I2H2B2x", 20, 0xF3D1C4DF, len(stream), name, 0x03F4, 3, 0)
    user = _record(0x0FF6, atom + bytes(name) + struct.pack("<I", 8) + bytes(2 * name))
    stream += _record(0x0FF5, bytes(edit) + struct.pack("<I", count + 1))
    return compound.pack({"Current User": user, "PowerPoint Document": stream})


def locked_open_document(data, start_key, rounds=1024):
    """As OpenOffice.org 2 wrote it: each part in Blowfish, and a manifest that names a DTD."""
    vector = bytes(8)
    key = hashlib.pbkdf2_hmac("sha1", start_key, _SALT, 1024, 16)
    packed, entries = io.BytesIO(), ""
    with zipfile.ZipFile(io.BytesIO(data)) as plain, zipfile.ZipFile(packed, "w") as locked:
        locked.writestr("mimetype", plain.read("mimetype"))
        for name in sorted(set(plain.namelist()) - {"mimetype", "META-INF/manifest.xml"}):
            deflated = zlib.compress(part := plain.read(name), wbits=-15)
            locked.writestr(name, Cipher(Blowfish(key), CFB(vector)).encryptor().update(deflated))
            checksum = b64encode(hashlib.sha1(deflated[:1024]).digest()).decode()
            entries += (
                f'<m:file-entry m:full-path="{name}" m:size="{len(part)}">'
                f'<m:encryption-data m:checksum-type="SHA1/1K" m:checksum="{checksum}">'
                '<m:algorithm m:algorithm-name="Blowfish CFB"'
                f' m:initialisation-vector="{b64encode(vector).decode()}"/>'
                f'<m:key-derivation m:key-derivation-name="PBKDF2" m:iteration-count="{rounds}"'
                f' m:salt="{b64encode(_SALT).decode()}"/></m:encryption-data></m:file-entry>'
            )
        locked.writestr(
            "META-INF/manifest.xml",
            '<!DOCTYPE m:manifest PUBLIC "-//OpenOffice.org//DTD Manifest 1.0//EN" "Manifest.dtd">'
            '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">'
            f"{entries}</m:manifest>",
        )
    return packed.getvalue()
