"""The fast paths over XML give what the real parser gives, record for record."""

import random

import pytest

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.sheets import xlsx_rows
from sandboxx_guest.readers.sheets.xlsx import read
from sandboxx_guest.readers.sheets.xlsx_cells import Worksheet
from sandboxx_guest.readers.sheets.xml_parts import SharedStrings
from support.workbooks import replaced, worksheet, xlsx

STYLES = (
    '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0;-0;;&quot;No. &quot;@"/>'
    '<numFmt numFmtId="165" formatCode=";;;"/></numFmts>'
    "<fonts><font/><font><strike/></font></fonts>"
    '<cellXfs><xf/><xf numFmtId="4"/><xf numFmtId="14"/><xf numFmtId="164"/><xf fontId="1"/>'
    '<xf numFmtId="165"/></cellXfs></styleSheet>'
)
# For each kind of thing, its usual forms and then its odd ones.
NUMBERS = (
    ["1", "42", "0", "1.5", "-3", "45000.25", "0.30000000000000004", "999999999999999"],
    [
        *(
            "",
            "-0",
            "007",
            "1.50",
            "1.",
            ".5",
            "1E-3",
            "0.00001",
            "0.0000000001",
            " 2 ",
            "n/a",
            "٣",
        ),
        *("1234567890123456", "123456789.1234567", "0.0", "-0.5", "1e400", "&#49;", "1_0"),
    ],
)
TEXTS = (
    ["a", "Größe", "R&amp;D", "a &lt; b", "two\nlines", " padded "],
    ["", "&amp;lt;", "a\r\nb", "&#10;x", "_x0041_", "_x005F_x0041_", 'r="1"/>', "hidden", "😀"],
)
INDEXES = (["0", "1", "2", "3"], ["", "-1", "999", " 1", "x", "+2"])
FORMULAS = (
    ["<f>A1*2</f>", '<f t="shared" si="0"/>', "<f>A1&amp;B1</f>"],
    ["<f>cmd|x!A0</f>", "<f>cmd&#124;y!A0</f>", '<f a="/>"/>', "<f/>", "<f>1</f><f>2</f>"],
)
ROWS = (
    ["", ' spans="1:9"', ' ht="15" hidden="false"'],
    [' hidden="1"', " hidden='true'", ' a=">"', ' a="/>"', " "],
)
AFTER_ROWS = (
    [""],
    ["\n ", "<row/>", '<row r="999"/>', "<row><c><v>7</v></c></row>", "text", "<other/>"],
)
RARE = (
    '<!-- <row r="9"><c r="A9"><v>9</v></c></row> -->',
    '<![CDATA[<row r="9"><c r="A9"><v>9</v></c></row>]]>',
    '<?skip <row r="9"><c r="A9"><v>9</v></c></row> ?>',
    '<a><row r="9"><c r="A9"><v>9</v></c></row></a>',
    "<t>loose</t>",
)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.oddness = self.random.choice([0, 0.01, 0.05, 0.2])

    def is_odd(self):
        return self.random.random() < self.oddness

    def pick(self, forms):
        return self.random.choice(forms[self.is_odd()])

    def text(self):
        usual = ["<t>{}</t>", '<t xml:space="preserve">{}</t>']
        rich = '<r><t>{}</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>'
        odd = [rich, "<t>{}</t><rPh><t>x</t></rPh>", "<t/>", "<t >{}</t>", "<t>{}</t><t>b</t>"]
        return self.pick((usual, odd)).format(self.pick(TEXTS))

    def column(self):
        kinds = ["n", "n", "s", "inlineStr", "formula", "str", "b", "e", "d", "blank", "none"]
        return self.random.choice(kinds), self.random.choice(["", "", *"0123459"])

    def cell(self, place, column):
        kind, style = self.column() if self.is_odd() else column
        attributes = [f' s="{style}"'] * bool(style)
        attributes += [f' t="{kind}"'] * (kind not in ("n", "formula", "blank"))
        if self.is_odd():
            attributes.reverse()
        place = self.pick(([f' r="{place}"'], ["", ' r="A1"', f' r="{place.lower()}"', ' r="ZZ1"']))
        content = {
            "n": f"<v>{self.pick(NUMBERS)}</v>",
            "s": f"<v>{self.pick(INDEXES)}</v>",
            "inlineStr": f"<is>{self.text()}</is>",
            "formula": f"{self.pick(FORMULAS)}<v>{self.pick(NUMBERS)}</v>",
            "str": f"{self.pick(FORMULAS)}<v>{self.pick(TEXTS)}</v>",
            "b": f"<v>{self.pick((['0', '1'], ['true', '2', '']))}</v>",
            "e": "<v>#N/A</v>",
            "d": "<v>2023-03-15</v>",
        }.get(kind)
        start = f"<c{place}{''.join(attributes)}"
        return "" if kind == "none" else f"{start}>{content}</c>" if content else f"{start}/>"

    def workbook(self):
        columns = {letter: self.column() for letter in "ABCDE"}
        rows = [
            f'<row r="{number}"{self.pick(ROWS)}>'
            + "".join(self.cell(f"{letter}{number}", kind) for letter, kind in columns.items())
            + f"</row>{self.pick(AFTER_ROWS)}"
            for number in range(1, 41)
        ]
        items = [f"<si>{self.text()}</si>" for _ in range(30)]
        if self.random.random() < 0.3:
            rows.insert(self.random.randrange(40), self.random.choice(RARE))
            items.insert(self.random.randrange(30), "<!-- <si><t>no</t></si> -->")
        before = self.random.choice(["", '<cols><col min="2" max="2" hidden="1"/></cols>'])
        after = '<mergeCells><mergeCell ref="D20:F21"/><mergeCell ref="A30:B30"/></mergeCells>'
        parts = {"xl/styles.xml": STYLES, "xl/sharedStrings.xml": f"<sst>{''.join(items)}</sst>"}
        settings = self.random.choice(["", '<calcPr calcId="124519" fullCalcOnLoad="1"/>'])
        data = xlsx(worksheet("".join(rows), before, after), parts=parts)
        return replaced(data, ("</sheets>", "</sheets>" + settings))


def records(data):
    sent = []
    read(Document(data), Output(sent.append))
    return b"".join(sent)


def test_the_fast_paths_agree_with_the_parser(monkeypatch):
    def in_small_pieces(package, name):
        whole = b"".join(stream(package, name))
        size = 700 if name == "xl/s1.xml" else 200
        return (whole[at : at + size] for at in range(0, len(whole), size))

    def counting(rows, xml):
        last = read_rows(rows, xml)
        taken.append(0 if last is None else xml.count("<row "))
        return last

    taken, stream, read_rows = [], Package.stream, xlsx_rows.PlainRows.read
    monkeypatch.setattr(Package, "stream", in_small_pieces)
    monkeypatch.setattr(xlsx_rows.PlainRows, "read", counting)
    monkeypatch.setattr(xlsx_rows, "COLUMN_COST", 50)
    seeds = range(120)
    for seed in seeds:
        data = Writer(seed).workbook()
        with pytest.MonkeyPatch.context() as no_fast_paths:
            no_fast_paths.setattr(Worksheet, "ITEM", b"")
            no_fast_paths.setattr(SharedStrings, "ITEM", b"")
            expected = records(data)
        assert records(data) == expected, seed
    assert sum(taken) > 10 * len(seeds)
