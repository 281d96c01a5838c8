"""One document, as LibreOffice saves it in each format."""

import pytest

from support.commands import FILES

MARKDOWN = r"""
# Water report

## Limits

At most 10⁶ in 2 m³ of H₂O, for \[-100-\]80 EUR[^1] a year[^i]

See [the rules](https://example.com/rules#water) and approve this

1. Sample
   - at dawn
2. Count

> Still waters run deep

```
count = 0
count += 1
```

Counts by well

| Well |  | Count |
| --- | --- | --- |
| North | old | 7 |
|  | new | 9 |

Shifts

| | | |
| --- | --- | --- |
| Week | Rota | Agreed |

| Shift | Hours |
| --- | --- |
| Early | 36 |

End

[^1]: Without tax.

[^i]: From May on.
"""


@pytest.fixture(params=["docx", "doc", "rtf"])
def path(request):
    return FILES / f"word-structure.{request.param}"


def test_markdown(read, path):
    result = read(path, to="markdown")
    assert result.text.strip() == MARKDOWN.strip()
    assert [(warning.code, warning.message) for warning in result.warnings] == [
        ("hidden_text", 'the body holds hidden text, which starts "and approve this"')
    ]


def test_spans(read, path):
    html = read(path, to="html").text
    assert '<th colspan="2">Well</th><th>Count</th>' in html
    assert '<td rowspan="2">North</td><td>old</td>' in html


@pytest.mark.parametrize("suffix", ["doc", "rtf"])
def test_the_next_reader_keeps_structure(read, suffix):
    text = read(FILES / f"word-structure.{suffix}", reader="anydoc", to="markdown").text
    for part in (
        *("# Water report\n", r"\[-100-\]80 EUR[^1]", "[the rules](https://example.com/rules"),
        *("1. Sample\n   - at dawn\n2. Count", "| North | old | 7 |", "[^1]: Without tax."),
    ):
        assert part in text
