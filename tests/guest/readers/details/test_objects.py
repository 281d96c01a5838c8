import pytest

from sandboxx_guest.readers.details.objects import unwrap, unwrap_native
from support.ole_builder import compound, package_object, packaged


@pytest.mark.parametrize(
    ("path", "options", "name"),
    [
        ("C:\\Users\\a\\Счёт.txt", {}, "Счёт.txt"),
        ("C:\\Grüße.txt", {"wide": False}, "Grüße.txt"),
        ("C:\\LONGNA~1.TXT", {"label": "Long name.txt"}, "Long name.txt"),
        ("C:\\run.exe", {"label": "Invoice.pdf"}, "run.exe"),
    ],
)
def test_a_packaged_file_has_its_own_name(path, options, name):
    assert unwrap(compound(package_object(path, b"data", **options)), "x") == (name, b"data")
    assert unwrap_native(packaged(path, b"data", **options)) == (name, b"data")


@pytest.mark.parametrize("stream", ["CONTENTS", "Package", "package"])
def test_a_file_in_one_stream(stream):
    assert unwrap_native(compound({stream: b"data"}), "given") == ("given", b"data")


@pytest.mark.parametrize(
    "data",
    [
        compound({"WordDocument": b"text", "CONTENTS": b"other"}),
        compound({"Equation Native": b"x"}),
        compound({"CONTENTS": b"data"})[:600],
        packaged("a.txt", b"data")[:12],
    ],
    ids=["document", "equation", "cut off", "cut off package"],
)
def test_anything_else_comes_back_as_it_is(data):
    assert unwrap(data, "given") == unwrap_native(data, "given") == ("given", data)
