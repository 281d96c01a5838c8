"""The keys and ciphers of OpenDocument (version 1.3, part 2, 3.4, and LibreOffice's additions)."""

import base64
import hashlib
import struct
from collections.abc import Iterator
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.decrepit.ciphers.algorithms import Blowfish
from cryptography.hazmat.decrepit.ciphers.modes import CFB
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.shared.errors import Refusal

# The cost of a key is in rounds of PBKDF2, or in KiB that Argon2 fills, which take about as long.
# LibreOffice spends 100,000 on each part, or up to 600,000 on one key for the whole package.
MAX_COST = 3_000_000
_MAX_ARGON_MEMORY = 256 << 10
_MAX_LANES = 64
_KEY_SIZES = range(8, 57)


def unsupported() -> Refusal:
    return Refusal("encrypted", "its encryption is damaged or of an unsupported kind")


class Lock:
    """How one part is encrypted, from its manifest:encryption-data."""

    def __init__(self, element: Element) -> None:
        self._facts = {"key-size": "16"}
        for holder in (element, *element):
            facts = {name.rpartition("}")[2]: value for name, value in holder.items()}
            if "start-key-generation-name" in facts:
                facts.pop("key-size", None)  # it follows from the hash
            self._facts |= facts
        self._is_argon = "argon2id" in self._name("key-derivation-name")
        if "pgp" in self._name("key-derivation-name"):
            raise Refusal("encrypted", "it is encrypted for an OpenPGP key, not with a password")
        if self._is_argon:
            memory = self._number("argon2-memory")
            self.cost = self._number("argon2-iterations") * memory
            is_heavy = memory > _MAX_ARGON_MEMORY or self._number("argon2-lanes") > _MAX_LANES
        else:
            self.cost, is_heavy = self._number("iteration-count"), False
        if is_heavy or self.cost > MAX_COST:
            raise Refusal("encrypted", "its key takes far more work than any office program asks")
        if self._number("key-size") not in _KEY_SIZES:
            raise unsupported()

    def _name(self, fact: str) -> str:
        return self._facts.get(fact, "").lower()

    def _number(self, fact: str) -> int:
        value = self._facts.get(fact, "")
        if not (value.isdecimal() and len(value) < 19 and int(value)):
            raise unsupported()
        return int(value)

    def _bytes(self, fact: str) -> bytes:
        return base64.b64decode(self._facts.get(fact, ""))

    def start_keys(self, password: str) -> Iterator[bytes]:
        """The hash of the password, and then those that some versions made of it by mistake."""
        encoded = password.encode("utf-8", "surrogateescape")
        if "sha256" in self._name("start-key-generation-name"):
            yield hashlib.sha256(encoded).digest()
            if self._is_argon:
                return
        yield hashlib.sha1(encoded).digest()
        if 52 <= len(encoded) % 64 <= 55:
            yield _star_office_sha1(encoded)
        if not password.isascii():
            yield hashlib.sha1(password.encode("cp1252", "replace")).digest()

    def key(self, start_key: bytes) -> bytes:
        size = self._number("key-size")
        try:
            if not self._is_argon:
                return hashlib.pbkdf2_hmac("sha1", start_key, self._bytes("salt"), self.cost, size)
            return Argon2id(
                salt=self._bytes("salt"),
                length=size,
                iterations=self._number("argon2-iterations"),
                lanes=self._number("argon2-lanes"),
                memory_cost=self._number("argon2-memory"),
            ).derive(start_key)
        except ValueError:
            raise unsupported() from None

    def decrypt(self, key: bytes, data: bytes) -> bytes:
        """The part, still deflated. With a wrong key it is noise, or empty."""
        cipher = self._name("algorithm-name")
        try:
            vector = self._bytes("initialisation-vector")
            if cipher.endswith("-gcm"):  # the vector is stored before the data too
                return AESGCM(key).decrypt(vector, memoryview(data)[len(vector) :], None)
            if cipher.endswith("-cbc") and "aes" in cipher:
                plain = Cipher(algorithms.AES(key), modes.CBC(vector)).decryptor().update(data)
                return plain[: -plain[-1]] if plain else b""
            if "blowfish" in cipher:
                return Cipher(Blowfish(key), CFB(vector)).decryptor().update(data)
        except InvalidTag:
            return b""
        except ValueError:
            pass
        raise unsupported()

    def has_checksum_of(self, deflated: bytes) -> bool:
        digest = hashlib.sha256 if "sha256" in self._name("checksum-type") else hashlib.sha1
        with suppress(ValueError):
            return digest(deflated[:1024]).digest() == self._bytes("checksum")
        return False


def _star_office_sha1(message: bytes) -> bytes:
    """SHA-1 (FIPS 180-4) with a block of padding too many, as OpenOffice.org had it."""

    def turned(word: int, bits: int) -> int:
        return (word << bits | word >> 32 - bits) & 0xFFFFFFFF

    padding = b"\x80" + bytes(119 - len(message) % 64) + struct.pack(">Q", 8 * len(message))
    state = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0]
    for block in struct.iter_unpack(">16I", message + padding):
        words = list(block)
        for _ in range(64):
            words.append(turned(words[-3] ^ words[-8] ^ words[-14] ^ words[-16], 1))
        a, b, c, d, e = state
        for step, word in enumerate(words):
            mixed = (b & c | ~b & d, b ^ c ^ d, b & c | b & d | c & d, b ^ c ^ d)[step // 20]
            constant = (0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6)[step // 20]
            total = (turned(a, 5) + mixed + e + constant + word) & 0xFFFFFFFF
            a, b, c, d, e = total, a, turned(b, 30), c, d
        state = [(old + new) & 0xFFFFFFFF for old, new in zip(state, (a, b, c, d, e), strict=True)]
    return struct.pack(">5I", *state)
