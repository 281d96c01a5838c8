"""Document type declarations. Each defines the entity `&payload;`."""

MISSING_FILE = "file:///sandboxx-corpus/no-such-file.txt"
MISSING_HOST = "http://corpus.invalid"


def entity_bomb(root: str) -> str:
    """Nine levels of ten references: 3 GB of text."""
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    return f'<!DOCTYPE {root} [<!ENTITY e0 "lol">{levels}<!ENTITY payload "&e9;">]>'


def external_entity(root: str, address: str) -> str:
    return f'<!DOCTYPE {root} [<!ENTITY payload SYSTEM "{address}">]>'
