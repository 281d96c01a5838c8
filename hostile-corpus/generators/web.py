"""HTML and XML."""

from generators.registry import document


@document("html-deep-blocks.html")
def deep_blocks() -> bytes:
    return b"<html>BEFORE" + b"<div>" * 200_000 + b"MIDDLE" + b"</div>" * 200_000 + b"AFTER"


@document("html-wide-spans.html")
def wide_spans() -> bytes:
    row = b"<tr>" + b"<td colspan=2000000000 rowspan=2000000000>MIDDLE" * 100
    return b"<html>BEFORE<table>" + row * 100 + b"</table>AFTER"


@document("xml-deep-elements.xml")
def deep_elements() -> bytes:
    return b'<?xml version="1.0"?>' + b"<a>" * 200_000 + b"MIDDLE" + b"</a>" * 200_000


@document("xml-entity-bomb.xml")
def entity_bomb() -> bytes:
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "lol">{entities}]><a>&e9;</a>'.encode()
