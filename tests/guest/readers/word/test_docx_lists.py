"""List numbers, which a docx does not store."""

import pytest

from support.docx_builder import docx, p, tag


def level(depth, pattern, style="decimal", start=1, more=""):
    settings = tag("start", val=start), tag("numFmt", val=style), tag("lvlText", val=pattern)
    return tag("lvl", *settings, more, ilvl=depth)


def definition(number, *levels):
    return tag("abstractNum", *levels, abstractNumId=number)


def instance(number, of, *overrides):
    return tag("num", tag("abstractNumId", val=of), *overrides, numId=number)


def member(number, depth=0):
    return tag("numPr", tag("ilvl", val=depth), tag("numId", val=number))


def item(number, depth=0):
    return p(tag("pPr", member(number, depth)), "x")


@pytest.fixture
def labels(read):
    def build_and_read(paragraphs, *numbering, styles=""):
        parts = (
            ("numbering", "numbering.xml", tag("numbering", *numbering)),
            ("styles", "styles.xml", tag("styles", styles)),
        )
        result = read(docx("".join(paragraphs), *parts))
        assert not result.warnings
        return [line.removesuffix("x").strip() for line in result.text.splitlines()]

    return build_and_read


def test_levels_count_and_restart(labels):
    levels = (
        level(0, "%1.", "upperRoman", start=4),
        level(1, "%1.%2)", "lowerLetter"),
        level(2, "o", "bullet"),
        level(3, "%1.%2.%4", more=tag("isLgl") + tag("lvlRestart", val=0)),
    )
    items = [item(1, depth) for depth in (0, 1, 1, 2, 3, 0, 1, 3)]
    found = labels(items, definition(0, *levels), instance(1, 0))
    assert found == ["IV.", "IV.a)", "IV.b)", "", "4.2.1", "V.", "V.a)", "5.1.2"]


def test_instances_of_one_definition_go_on_unless_they_restart(labels):
    restart = tag("lvlOverride", tag("startOverride", val=10), ilvl=0)
    instances = instance(1, 0), instance(2, 0), instance(3, 0, restart)
    found = labels(map(item, (1, 2, 3, 3, 0, 99)), definition(0, level(0, "%1.")), *instances)
    assert found == ["1.", "2.", "10.", "11.", "", ""]


def test_numbers_come_from_styles_and_their_parents(labels):
    styles = tag("style", tag("pPr", member(1)), styleId="Head")
    styles += tag("style", tag("basedOn", val="Head"), styleId="Child")
    styled = [
        p(tag("pPr", tag("pStyle", val=name), own), "x")
        for name, own in (("Head", ""), ("Head", member(0)), ("Child", ""))
    ]
    found = labels(styled, definition(0, level(0, "Part %1")), instance(1, 0), styles=styles)
    assert found == ["Part 1", "", "Part 2"]


def test_number_formats(labels):
    cases = [
        ("upperLetter", 28, "BB"),
        ("lowerRoman", 1994, "mcmxciv"),
        ("decimalZero", 7, "07"),
        ("ordinal", 22, "22nd"),
        ("cardinalText", 121, "One hundred twenty-one"),
        ("ordinalText", 12, "Twelfth"),
        ("chineseCounting", 21, "二十一"),
        ("hebrew1", 15, "טו"),
        ("decimalEnclosedCircle", 3, "③"),
        ("upperLetter", 2_000_000_000, "2000000000"),
        ("unheardOf", 5, "5"),
    ]
    numbered = dict(enumerate(cases, 1))
    definitions = [definition(n, level(0, "%1", *case[:2])) for n, case in numbered.items()]
    found = labels(map(item, numbered), *definitions, *(instance(n, n) for n in numbered))
    assert found == [shown for _, _, shown in cases]
