import io

import pptx
import pytest

from support.docx_builder import docx, p
from support.workbooks import LINKS, links, worksheet, xlsx


def document():
    return docx(p("text"), ("control", "activeX1.xml", b"<ocx/>"))


def workbook():
    parts = {"xl/_rels/s1.xml.rels": links(("control", "activeX1.xml"))}
    return xlsx(worksheet(""), parts=parts)


def presentation():
    deck, saved = pptx.Presentation(), io.BytesIO()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.part.relate_to(deck.part, f"{LINKS}/control")
    deck.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("build", [document, workbook, presentation])
def test_controls_are_reported_as_not_read(read, build):
    (warning,) = read(build()).warnings
    assert (warning.code, list(warning.pages)) == ("embedded_files", [1])
    assert "ActiveX" in warning.message
