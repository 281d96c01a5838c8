"""PDF files with a classic cross-reference table."""

from generators.writers import deflate

CATALOG, TREE, FONT = "1 0 R", "2 0 R", "3 0 R"
HELVETICA = "/Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding"


def show(text: str, font: str = "F1", height: int = 720) -> str:
    return f"BT /{font} 12 Tf 72 {height} Td ({text}) Tj ET\n"


class Pdf:
    """Methods return a reference to the object that they add."""

    def __init__(self) -> None:
        self.objects = [b"", b"", f"<<{HELVETICA}>>".encode()]
        self.kids: list[str] = []

    def upcoming(self, skip: int = 0) -> str:
        return f"{len(self.objects) + 1 + skip} 0 R"

    def add(self, body: str | bytes) -> str:
        self.objects.append(deflate.plain([body]))
        return self.upcoming(-1)

    def encoded(self, data: bytes, entries: str) -> str:
        return self.add(
            f"<<{entries}/Length {len(data)}>>\nstream\n".encode() + data + b"\nendstream"
        )

    def stream(self, content: deflate.Content, entries: str = "") -> str:
        return self.encoded(deflate.wrapped(content), f"{entries}/Filter/FlateDecode")

    def page(self, contents: str, resources: str = "", font: str = FONT, entries: str = "") -> str:
        """Add a page. `font` is its /F2."""
        self.kids.append(self.upcoming())
        return self.add(
            f"<</Type/Page/Parent {TREE}/MediaBox[0 0 612 792]/Contents {contents}{entries}"
            f"/Resources<</Font<</F1 {FONT}/F2 {font}>>{resources}>>>>"
        )

    def text_page(self, text: str) -> str:
        return self.page(self.stream(show(text)))

    def save(self, catalog: str = "", trailer: str = "", count: int | None = None) -> bytes:
        """`{xref}` in the trailer stands for the offset of the cross-reference table."""
        kids = " ".join(self.kids)
        self.objects[0] = f"<</Type/Catalog/Pages {TREE}{catalog}>>".encode()
        self.objects[1] = f"<</Type/Pages/Count {count or len(self.kids)}/Kids[{kids}]>>".encode()
        size = len(self.objects) + 1
        data = bytearray(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
        table = [f"xref\n0 {size}\n0000000000 65535 f \n"]
        for number, body in enumerate(self.objects, 1):
            table.append(f"{len(data):010} 00000 n \n")
            data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        table.append(f"trailer\n<</Size {size}/Root {CATALOG}{trailer.format(xref=len(data))}>>\n")
        return bytes(data) + f"{''.join(table)}startxref\n{len(data)}\n%%EOF\n".encode()
