"""Reading order, tables, headings and lists, from where the text stands."""

import random
import re
from collections import Counter

import pytest

from generators.writers.pdf import Pdf
from support.commands import FILES
from support.pdfs import add_mapped, at, drawn, filled, rule, stacked, texts

WEST = [
    "The ferry leaves the north quay at",
    "seven and calls at both islands if",
    "the tide allows, and it waits there",
    "until the mail has come aboard.",
]
EAST = [
    "Bicycles travel free on the lower",
    "deck, where the crew will lash them",
    "to the rail, but trailers must be",
    "booked two days ahead of time.",
]
ROWS = [
    ["Day", "Cargo", "Loaded", "Landed"],
    ["4 June", "Timber", "12.50", ""],
    ["5 June", "Coal", "", "8.25"],
    ["6 June", "Salt", "3.00", "3.00"],
]
XS = (72, 160, 260, 340)
TABLE = "\n".join("\t".join(row).rstrip("\t") for row in ROWS)


def cells(rows=ROWS):
    return [
        [at(x, 100 + 20 * n, text) for x, text in zip(XS, row, strict=False)]
        for n, row in enumerate(rows)
    ]


def by_rows(parts):
    return "".join(map("".join, parts))


def by_columns(parts):
    return by_rows(zip(*parts, strict=True))


def grid(xs, ys):
    across = "".join(rule(xs[0], y, xs[-1], y) for y in ys)
    return across + "".join(rule(x, ys[0], x, ys[-1]) for x in xs)


@pytest.mark.parametrize("order", [by_rows, by_columns, lambda parts: by_rows(parts[::-1])])
def test_columns_are_read_one_after_the_other_however_they_are_drawn(read, order):
    parts = [[at(260, 100 + 12 * n, EAST[n]), at(72, 100 + 12 * n, WEST[n])] for n in range(4)]
    content = (
        at(290, 750, "7") + order(parts) + at(72, 70, "Sailings of the winter and the spring", 18)
    )
    expected = ["Sailings of the winter and the spring", "\n".join(WEST), "\n".join(EAST), "7"]
    assert read(drawn(content)).text == "\n\n".join(expected)


@pytest.mark.parametrize("order", [by_rows, by_columns])
@pytest.mark.parametrize(
    "lines",
    [
        "",
        grid((66, 150, 250, 330, 400), range(86, 167, 20)),
        grid((66, 150, 250, 330, 400), (86, 106, 166)),
        "".join(rule(66, y, 400, y) for y in (86, 106, 166)),
        "".join(filled(".9 .9 .9", 66, y, 334, 20) for y in (86, 126)),
    ],
    ids=["bare", "grid", "ruled columns", "three rules", "stripes"],
)
def test_a_table_keeps_its_rows_and_its_empty_cells(read, order, lines):
    content = lines + order(cells()) + at(72, 220, "All weights are in tonnes.")
    assert read(drawn(content)).text == TABLE + "\n\nAll weights are in tonnes."


def test_a_table_on_a_turned_page(read):
    content = "0 1 -1 0 792 0 cm " + grid((66, 150, 250, 330, 400), range(86, 167, 20))
    for rotate in (0, 90):
        assert read(drawn(content + by_rows(cells()), entries=f"/Rotate {rotate}")).text == TABLE


def test_ruled_cells_wrap_and_span(read):
    content = grid((66, 300), (86, 106, 140, 160)) + rule(150, 106, 150, 160)
    content += (
        at(72, 100, "Berths") + at(72, 120, "North") + stacked(156, 120, ["deep at", "all tides"])
    )
    content += at(72, 154, "South") + at(156, 154, "dries out")
    html = re.sub(r"\s*(<[^>]*>)\s*", r"\1", read(drawn(content), to="html").text)
    assert '<th colspan="2">Berths</th>' in html
    assert "<tr><td>North</td><td>deep at all tides</td></tr>" in html


def test_cells_that_nearly_touch_are_told_apart(read):
    rows = [["Port", "Dues"], ["Hull", "12"], ["Ipswich and Harwich", "9"], ["Goole", "7"]]
    content = "".join(
        at(72, 100 + 14 * n, a) + at(167, 100 + 14 * n, b) for n, (a, b) in enumerate(rows)
    )
    assert read(drawn(content)).text == "\n".join(map("\t".join, rows))


def test_a_chart_is_no_table(read):
    content = grid(range(100, 401, 50), range(100, 301, 40))
    content += at(110, 130, "12") + at(210, 210, "7") + at(310, 250, "4") + at(360, 170, "9")
    assert "\t" not in read(drawn(content)).text


def test_labels_keep_their_values(read):
    content = stacked(72, 100, ["Freight:", "Pilot:", "Total:"]) + stacked(
        300, 100, ["40", "5", "45"]
    )
    assert read(drawn(content)).text == "Freight: 40\nPilot: 5\nTotal: 45"


def test_two_addresses_side_by_side_stay_whole(read):
    one, other = ["Bill to", "Harbour Office", "Hull"], ["Ship to", "Dock Stores", "Goole"]
    text = read(drawn(stacked(72, 100, one) + stacked(300, 100, other))).text
    assert text == "\n".join([*one, "", *other])


def test_the_wide_spaces_of_justified_lines_part_nothing(read):
    lines = ["Narrow columns stretch", "their spaces widely", "enough to look", "like a table"]
    content = "".join(
        f"BT /F1 10 Tf 72 {700 - 12 * n} Td [({line.replace(' ', ') -1800 (')})] TJ ET "
        for n, line in enumerate(lines)
    )
    assert read(drawn(content)).text == "\n".join(lines)


def test_headings_lists_captions_and_links(read):
    content = (
        at(72, 100, "Ferries", 20)
        + stacked(72, 130, WEST)
        + at(72, 200, "What to bring", font="F2")
        + at(72, 220, "1.")
        + at(90, 220, "A ticket for each of the passengers")
        + at(90, 232, "\\225 Bought ashore")
        + at(72, 244, "2.")
        + at(90, 244, "A coat")
        + at(72, 280, "Figure 2: The quay", font="F2")
        + at(72, 310, "See the timetable today.")
    )
    link = "/Annots[<</Subtype/Link/Rect[109 479 151 491]/A<</S/URI/URI(https://example.org/t)>>>>]"
    assert read(drawn(content, entries=link), to="markdown").text.split("\n\n") == [
        "# Ferries",
        "\n".join(WEST),
        "### What to bring",
        "1. A ticket for each of the passengers\n   - Bought ashore\n2. A coat",
        "Figure 2: The quay",
        "See the [timetable](https://example.org/t) today.",
    ]


def test_bullets_that_are_drawn_as_shapes(read):
    dots = filled("0 0 0", 80, 95, 3.5, 3.5) + filled("0 0 0", 80, 107, 3.5, 3.5)
    data = drawn(dots + stacked(92, 100, ["Rope", "Paint"]))
    assert read(data, to="markdown").text == "- Rope\n- Paint"


def test_a_browsers_table_and_heading(read):
    text = read(FILES / "printed" / "columns-chromium.pdf", pages="2", to="markdown").text
    assert "# Materials\n\n| Material | Amount | Price |\n| --- | --- | --- |\n" in text


@pytest.mark.parametrize(
    ("lines", "meant"),
    [
        (["the time-", "table is up"], "the timetable is up"),
        (["part XK-", "200 of the Anglo-", "Irish set"], "part XK-200 of the Anglo-Irish set"),
        (["a co-op or a co-", "op"], "a co-op or a co-op"),
        (["the pre-", "and post-war boats"], "the pre-\nand post-war boats"),
    ],
)
def test_only_the_typesetters_hyphens_go(read, lines, meant):
    assert read(drawn(stacked(72, 100, lines))).text == meant


@pytest.mark.parametrize(
    ("content", "meant"),
    [
        (at(72, 100, "Up to 10") + at(110, 96, "6", 6), "Up to 10⁶"),
        (at(110, 96, "6", 6) + at(72, 300, "End") + at(72, 100, "Up to 10"), "Up to 10⁶\n\nEnd"),
        (at(72, 100, "CO") + at(87, 102, "2", 6), "CO₂"),
        (at(72, 100, "Now 100 80") + rule(94.5, 97, 111.5, 97), "Now [-100-] 80"),
        (at(72, 100, "Now 100 80") + rule(94.5, 101.5, 111.5, 101.5), "Now 100 80"),
        ("2.5 Tc " + at(72, 100, "NOTICE TO MARINERS"), "NOTICE TO MARINERS"),
        (at(72, 100, "a b c d"), "a b c d"),
        (at(72, 112, "T", 28) + stacked(90, 100, ["he ferry", "is late"]), "The ferry\nis late"),
        (at(72, 100, "Seen") + at(700, 100, "Beside") + at(72, 900, "Below"), "Seen"),
    ],
    ids=[
        "raised",
        "raised apart",
        "lowered",
        "struck",
        "underlined",
        "tracked",
        "letters",
        "drop cap",
        "off the page",
    ],
)
def test_what_the_type_means(read, content, meant):
    assert read(drawn(content)).text == meant


def test_radicals_become_the_characters_that_they_look_like(read):
    pdf = Pdf()
    add_mapped(pdf, ["\u2f24\u2f08\u2ed1"])
    assert read(pdf.save()).text == "大人長"


def test_a_page_too_crowded_for_structure_gives_its_lines(read):
    words = [f"w{n}" for n in range(25_000)]
    content = "".join(at(20 + n % 50 * 11, 20 + n // 50 * 1.5, w, 1) for n, w in enumerate(words))
    assert read(drawn(content)).text.split() == words


def scattered(seed):
    """A page of words, rules and boxes in rough rows and columns, and its words."""
    pick = random.Random(seed)
    places = [(x, y) for x in range(40, 560, 65) for y in range(40, 760, 14)]
    chosen = pick.sample(places, pick.choice([3, 30, 150, 400]))
    if seed % 2:
        chosen.sort(key=lambda place: place[::-1])
    words = [f"{pick.choice(['w', 'W', '1'])}{n}x" for n in range(len(chosen))]
    content = "".join(
        at(
            x + pick.choice([0, 0, 9]),
            y,
            word,
            pick.choice([9, 9, 9, 12]),
            pick.choice(["F1", "F2"]),
        )
        for (x, y), word in zip(chosen, words, strict=True)
    )
    for _ in range(pick.randrange(4)):
        xs, ys = pick.sample(range(36, 600, 65), 4), pick.sample(range(43, 770, 14), 5)
        content += grid(sorted(xs)[: pick.choice([2, 4])], sorted(ys))
    return content, words


def test_structure_costs_no_word_and_a_page_depends_on_no_other(read):
    pdf, pages = Pdf(), [scattered(seed) for seed in range(40)]
    bold = pdf.add("<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>")
    for content, _ in pages:
        pdf.page(pdf.stream(content), font=bold)
    found = texts(read(pdf.save()))
    for text, (_, words) in zip(found, pages, strict=True):
        assert Counter(text.split()) == Counter(words)
    assert any("\t" in text for text in found)
    assert texts(read(pdf.save(), pages="7,31-")) == [found[6], *found[30:]]
