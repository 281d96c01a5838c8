"""What python-docx writes, we read back: as text, and as Markdown through a real parser."""

import io
import random

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from markdown_it import MarkdownIt

WORDS = (
    "rent",
    "Übung",
    "東京",
    "Привет",
    "10",
    "2.",
    "a|b",
    "*x*",
    "<b>",
    "#",
    "[y]",
    "&amp;",
    "-",
)
MARKDOWN = MarkdownIt("commonmark").enable("table")


class Writer:
    """Notes each line of text, and each paragraph or cell with the elements around it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.document = docx.Document()
        self.lines, self.parts, self.links = [], [], []
        self.count = 0

    def words(self):
        return " ".join(self.random.choices(WORDS, k=self.random.randint(1, 4)))

    def note(self, path, text, label=""):
        self.lines.append(label + text)
        self.parts.append((path, text))

    def heading(self):
        level, text = self.random.randint(1, 6), self.words()
        self.document.add_heading(text, level)
        self.note(f"h{level}", text)

    def paragraph(self):
        paragraph, texts = self.document.add_paragraph(), []
        for _ in range(self.random.randint(1, 4)):
            run = paragraph.add_run(text := self.words())
            run.bold = self.random.random() < 0.5
            match self.random.randrange(5):
                case 0:
                    run.font.strike, text = True, f"[-{text}-]"
                case 1:
                    paragraph.add_run("23").font.superscript, text = True, text + "²³"
                case 2:
                    self.link(paragraph, run)
            paragraph.add_run(" ")
            texts.append(text)
        self.note("p", " ".join(texts))

    def link(self, paragraph, run):
        self.links.append(target := f"https://example.com/{len(self.links)}?a=1&b=2")
        link = OxmlElement("w:hyperlink")
        link.set(qn("r:id"), paragraph.part.relate_to(target, RELATIONSHIP_TYPE.HYPERLINK, True))
        link.append(run._r)
        paragraph._p.append(link)

    def quote(self):
        self.document.add_paragraph(text := self.words(), "Quote")
        self.note("blockquote p", text)

    def items(self):
        self.count += 1
        self.document.add_paragraph(text := self.words(), "List Number")
        self.note("ol li p", text, f"{self.count}. ")
        for depth, name in enumerate(("List Bullet 2", "List Bullet 3"), 1):
            for _ in range(self.random.randint(1, 2)):
                self.document.add_paragraph(text := self.words(), name)
                self.note("ol li " + "ul li " * depth + "p", text)

    def table(self):
        height, width = self.random.randint(2, 4), self.random.randint(3, 5)
        table = self.document.add_table(height, width)
        grid = [[self.words() for _ in range(width)] for _ in range(height)]
        top, left = self.random.randrange(height - 1), self.random.randrange(width - 2)
        bottom, right = top + self.random.randrange(2), left + self.random.randrange(2)
        table.cell(top, left).merge(table.cell(bottom, right))
        for y, row in enumerate(grid):
            for x, cell in enumerate(table.rows[y].cells):
                if top <= y <= bottom and left <= x <= right and (y, x) != (top, left):
                    row[x] = ""
                else:
                    cell.text = row[x]
                self.parts.append(("table tbody tr td" if y else "table thead tr th", row[x]))
            self.lines.append("\t".join(row))


def parsed(markdown):
    path, parts, links = [], [], []
    for token in MARKDOWN.parse(markdown):
        if token.nesting:
            path = [*path, token.tag] if token.nesting > 0 else path[:-1]
        else:
            inside = token.children or ()
            parts.append((" ".join(path), "".join(c.content for c in inside if c.type == "text")))
            links += [child.attrs["href"] for child in inside if child.type == "link_open"]
    return parts, links


@pytest.mark.parametrize("seed", range(6))
def test_what_python_docx_writes_is_read_back(read, seed):
    writer = Writer(seed)
    kinds = writer.heading, writer.paragraph, writer.quote, writer.items, writer.table
    for write in writer.random.choices(kinds, k=30):
        write()
    writer.document.save(data := io.BytesIO())
    result = read(data.getvalue())
    assert (result.text.split("\n"), list(result.warnings)) == (writer.lines, [])
    assert parsed(read(data.getvalue(), to="markdown").text) == (writer.parts, writer.links)
