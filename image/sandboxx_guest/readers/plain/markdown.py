"""Markdown, by way of the HTML that it stands for, since it may hold any HTML itself."""

import re

from markdown_it import MarkdownIt

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.plain import lines
from sandboxx_guest.readers.plain.decoding import decoded, load_models
from sandboxx_guest.readers.web import html

# The parser takes seconds and 100 MB a megabyte. A longer file keeps its signs, as plain text.
_MOST_PARSED = 4 << 20
_FRONT_MATTER = re.compile(r"---\n(\w[\w-]*:.*?)\n(?:---|\.\.\.)\n", re.DOTALL)
_FIELD = re.compile(r"(?m)^(title|author|keywords): +[\"']?(.*?)[\"']?$")

load_models()


def read(document: Document, out: Output) -> None:
    text = lines.normalised(decoded(document.data))
    for number in out.pages(1):
        with out.page(number):
            if front := _FRONT_MATTER.match(text):
                out.metadata(**dict(_FIELD.findall(front[1])))
                out.add(
                    [Paragraph(lines.tab_indented(front[1], lines.indent_step(front[1])), "code")]
                )
                text = text[front.end() :]
            if len(text) > _MOST_PARSED:
                out.add(lines.blocks(text))
            else:
                # What lies deeper than `maxNesting` is dropped, and ten levels of a list reach 20.
                parser = MarkdownIt("commonmark", {"maxNesting": 100})
                html.add(html.parse(parser.enable(["table", "strikethrough"]).render(text)), out)
