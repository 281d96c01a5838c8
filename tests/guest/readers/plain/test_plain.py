import pytest


@pytest.fixture
def named(read, tmp_path):
    def named(name, text, encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read(tmp_path / name, **options)

    return named


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Le renard brun saute par-dessus le chien, déjà très âgé.", "cp1252"),
        ("Отчёт за март месяц готов", "cp1251"),
        ("会議の資料を送ります", "cp932"),
        ("Grüße", "utf-16"),
        ("Grüße", "utf-8-sig"),
        ("word\n" * 50_000 + "Grüße", "utf-8"),
    ],
    ids=range(6),
)
def test_encodings(named, text, encoding):
    assert named("a.txt", text, encoding).text == text


def test_lines_paragraphs_and_indentation_stay(named):
    result = named("a.txt", "a:\r\n  b:\r\n    c\r\n\r\n\r\n\x1b[32md\x1b[0m\re\r\n")
    assert (result.format, result.text) == ("txt", "a:\n\tb:\n\t\tc\n\nd\ne")


def test_a_script_is_text_and_active(read):
    result = read(b"#!/bin/sh\necho hi\n")
    assert (result.text, result.active[0].kind) == ("#!/bin/sh\necho hi", "executable")


@pytest.mark.parametrize(
    "text",
    [
        'Item,Price\n"Tea, green","1,5"\n',
        "Item;Price\r\nTea, green;1,5\r\n",
        "Item\tPrice\nTea, green\t1,5",
        "sep=|\nItem|Price\n\nTea, green|1,5\n",
        'Item, Price\n"Tea,\ngreen", "1,5"\n',
    ],
)
def test_csv_as_people_save_it(named, text):
    assert named("a.csv", text).text == "Item\tPrice\nTea, green\t1,5"


def test_a_title_is_not_the_header_of_the_table(named):
    text = named("a.csv", "Prices;\n;\nItem;Price\nTea;3\n", to="markdown").text
    assert text.startswith("Prices\n\n| Item | Price |")


def test_a_formula_that_starts_a_program(named):
    assert [a.kind for a in named("a.csv", "a,=cmd|' /c calc'!A0\n").active] == ["dde"]
    assert named("a.csv", "a|'b'\n=1+2|c\n").active == ()


def test_markdown(named):
    source = (
        "---\ntitle: Notes\n---\n# Plan\n\nSome **bold**\ntext.\n\n3. Dig\n\n"
        "| a | b |\n|---|---|\n| 1 | 2 |\n\n<script>go()</script>\n"
    )
    result = named("a.md", source)
    assert result.text == "title: Notes\nPlan\nSome bold text.\n3. Dig\na\tb\n1\t2"
    assert (result.metadata, result.active[0].kind) == ({"title": "Notes"}, "javascript")
    assert "# Plan" in named("a.md", source, to="markdown").text
