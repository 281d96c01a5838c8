import copy
import datetime
import io
import zipfile

import pptx
import pytest
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from support.workbooks import replaced

PLACE = (0, 0, 900_000, 900_000)
A = "http://schemas.openxmlformats.org/drawingml/2006/main"
P = "http://schemas.openxmlformats.org/presentationml/2006/main"
R = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MC = "http://schemas.openxmlformats.org/markup-compatibility/2006"
MODERN = "http://schemas.microsoft.com/office/2018/10/relationships"


def deck(*titles):
    presentation = pptx.Presentation()
    for title in titles:
        presentation.slides.add_slide(presentation.slide_layouts[1]).shapes.title.text = title
    return presentation


def saved(presentation, change=lambda name, data: data):
    """`change` gives each part's new bytes, or None to leave it out."""
    plain, changed = io.BytesIO(), io.BytesIO()
    presentation.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            if (data := change(name, source.read(name))) is not None:
                target.writestr(name, data)
    return changed.getvalue()


def text_box(shapes, text):
    box = shapes.add_textbox(*PLACE)
    box.text_frame.text = text
    return box


def attach(owner, relationship, name, xml):
    part = Part(PackURI(name), "application/xml", owner.package, xml.encode())
    return owner.relate_to(part, relationship)


def add_frame(slide, xml):
    frame = (
        f'<graphicFrame xmlns="{P}" xmlns:a="{A}" xmlns:r="{R}"><a:graphic><a:graphicData>'
        f"{xml}</a:graphicData></a:graphic></graphicFrame>"
    )
    slide.shapes._spTree.append(etree.fromstring(frame))


def body(text):
    return f'<p xmlns="{A}"><r><t>{text}</t></r></p>'


def test_slides_follow_the_presentation_not_their_names(read):
    presentation = deck("one", "two", "three")
    order = presentation.slides._sldIdLst
    order.append(order[0])
    data = saved(presentation)
    assert read(data).text == "two\n\nthree\n\none"
    result = read(data, pages="3")
    assert (result.format, result.page_count, result.text) == ("pptx", 3, "one")


def test_groups_tables_and_notes(read):
    presentation = deck("Title", "Next")
    slide = presentation.slides[0]
    text_box(slide.shapes.add_group_shape().shapes.add_group_shape().shapes, "Grouped")
    table = slide.shapes.add_table(2, 3, *PLACE).table
    table.cell(0, 0).merge(table.cell(0, 1))
    for place, text in {(0, 0): "Merged", (0, 2): "C", (1, 1): "two\nlines"}.items():
        table.cell(*place).text = text
    slide.notes_slide.notes_text_frame.text = "Spoken"
    result = read(saved(presentation))
    assert result.text == "Title\nGrouped\nMerged\t\tC\n\ttwo lines\nSpoken\n\nNext"
    assert not result.warnings


def test_master_and_layout_text_without_prompts(read):
    presentation = deck("one", "two")
    first, second = presentation.slides
    for owner, text in ((first.slide_layout, "Layout"), (presentation.slide_master, "Master")):
        owner.shapes._spTree.append(text_box(first.shapes, text)._element)
    second._element.set("showMasterSp", "0")
    assert read(saved(presentation)).text == "one\nLayout\nMaster\n\ntwo"


def test_handout_header_comes_last(read):
    presentation = deck("one", "two")
    shape = '<sp><nvSpPr><nvPr><ph type="hdr"/></nvPr></nvSpPr><txBody>{}</txBody></sp>'
    xml = (
        f'<handoutMaster xmlns="{P}"><cSld><spTree>'
        f"{shape.format(body('Handout'))}</spTree></cSld></handoutMaster>"
    )
    attach(presentation.part, f"{R}/handoutMaster", "/ppt/handout.xml", xml)
    assert read(saved(presentation)).text == "one\n\ntwo\nHandout"


def test_automatic_numbers(read):
    presentation = deck("T")
    frame = text_box(presentation.slides[0].shapes, "a\nb\nc\nd\nplain\ne").text_frame
    outer, inner = (0, "arabicPeriod"), (1, "romanLcParenBoth")
    for paragraph, scheme in zip(
        frame.paragraphs, (outer, inner, inner, outer, None, outer), strict=True
    ):
        if scheme:
            paragraph.level = scheme[0]
            etree.SubElement(paragraph._p.get_or_add_pPr(), f"{{{A}}}buAutoNum", type=scheme[1])
    assert read(saved(presentation)).text == "T\n1. a\n(i) b\n(ii) c\n2. d\nplain\n1. e"


def test_automatic_numbers_from_the_layout(read):
    presentation = deck("Agenda")
    slide = presentation.slides[0]
    (style,) = slide.slide_layout.placeholders[1]._element.iter(f"{{{A}}}lstStyle")
    level = etree.SubElement(style, f"{{{A}}}lvl1pPr")
    etree.SubElement(level, f"{{{A}}}buAutoNum", type="alphaUcParenR")
    frame = slide.placeholders[1].text_frame
    frame.text = "a\nb\nplain"
    etree.SubElement(frame.paragraphs[2]._p.get_or_add_pPr(), f"{{{A}}}buNone")
    assert read(saved(presentation)).text == "Agenda\nA) a\nB) b\nplain"


def test_symbol_fonts(read):
    presentation = deck("T")
    shapes = presentation.slides[0].shapes
    for text, kind, font in (("a \uf0e0 b", "sym", "Wingdings"), ("m", "latin", "Symbol")):
        (run,) = text_box(shapes, text).text_frame.paragraphs[0].runs
        etree.SubElement(run._r.get_or_add_rPr(), f"{{{A}}}{kind}", typeface=font)
    assert read(saved(presentation)).text == "T\na → b\nμ"


def test_choice_and_fallback_give_their_text_once(read):
    presentation = deck("T")
    shapes = presentation.slides[0].shapes
    alternatives = etree.SubElement(shapes._spTree, f"{{{MC}}}AlternateContent")
    for branch in ("Choice", "Fallback"):
        etree.SubElement(alternatives, f"{{{MC}}}{branch}").append(
            text_box(shapes, "Once")._element
        )
    assert read(saved(presentation)).text == "T\nOnce"


def test_old_and_modern_comments(read):
    presentation = deck("one", "two")
    first, second = (slide.part for slide in presentation.slides)
    attach(
        presentation.part,
        f"{R}/commentAuthors",
        "/ppt/a.xml",
        '<l><cmAuthor id="0" name="Editor"/></l>',
    )
    attach(
        presentation.part,
        f"{MODERN}/authors",
        "/ppt/b.xml",
        '<l><author id="{B}" name="Author"/></l>',
    )
    old = '<l><cm authorId="0"><text>Old</text></cm><cm authorId="0"><text/></cm></l>'
    attach(first, f"{R}/comments", "/ppt/c.xml", old)
    reply = f'<replyLst><reply authorId="?"><txBody>{body("Answer")}</txBody></reply></replyLst>'
    thread = f'<l><cm authorId="{{B}}">{reply}<txBody>{body("Question")}</txBody></cm></l>'
    attach(second, f"{MODERN}/comments", "/ppt/d.xml", thread)
    assert read(saved(presentation)).text == "one\nEditor: Old\n\ntwo\nAuthor: Question\nAnswer"


def test_chart_and_smartart(read):
    presentation = deck("T")
    slide = presentation.slides[0]
    data = CategoryChartData()
    data.categories = ["May", "June"]
    data.add_series("Pears", [3, 4])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, *PLACE, data)
    model = f'<dataModel><ptLst><pt modelId="1"><t>{body("Step")}</t></pt></ptLst></dataModel>'
    link = attach(slide.part, f"{R}/diagramData", "/ppt/d.xml", model)
    add_frame(slide, f'<relIds r:dm="{link}"/>')
    result = read(saved(presentation))
    assert (result.text, list(result.warnings)) == ("T\n\tMay\tJune\nPears\t3\t4\nStep", [])


def test_chart_values_are_as_shown_and_labels_have_no_dummies(read):
    presentation = deck("T")
    data = CategoryChartData(number_format="0.0%")
    data.categories = [datetime.date(2023, 3, 15), datetime.date(2023, 3, 16)]
    data.add_series("Share", [0.256, 0.5])
    chart = presentation.slides[0].shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data).chart
    for point, words in zip(chart.series[0].points, ("Low ", "; "), strict=True):
        point.data_label.text_frame.text = words
        field = f'<fld xmlns="{A}" type="VALUE"><t>[VALUE]</t></fld>'
        point.data_label.text_frame.paragraphs[0]._p.append(etree.fromstring(field))
    assert read(saved(presentation)).text == "T\n\t2023-03-15\t2023-03-16\nShare\t25.6%\t50.0%\nLow"


def test_smartart_point_in_alternate_content(read):
    presentation = deck("T")
    slide = presentation.slides[0]
    point = f'<pt modelId="1"><t>{body("Once")}</t></pt>'
    twice = f"<AlternateContent><Choice>{point}</Choice><Fallback>{point}</Fallback>"
    model = f"<dataModel><ptLst>{twice}</AlternateContent></ptLst></dataModel>"
    link = attach(slide.part, f"{R}/diagramData", "/ppt/d.xml", model)
    add_frame(slide, f'<relIds r:dm="{link}"/>')
    assert read(saved(presentation)).text == "T\nOnce"


def test_a_slide_of_pictures_is_reported(read):
    presentation = deck("one", "", "")
    etree.SubElement(presentation.slides[1].shapes._spTree, f"{{{P}}}pic")
    warnings = [(w.code, list(w.pages)) for w in read(saved(presentation)).warnings]
    assert warnings == [("no_text_layer", [2])]


@pytest.mark.parametrize("kind", ["slideshow", "template"])
def test_strict_variants(read, kind):
    def strict(_name, data):
        for old, new in (
            (R, "http://purl.oclc.org/ooxml/officeDocument/relationships"),
            (A, "http://purl.oclc.org/ooxml/drawingml/main"),
            (P, "http://purl.oclc.org/ooxml/presentationml/main"),
            ("presentation.main", f"{kind}.main"),
        ):
            data = data.replace(old.encode(), new.encode())
        return data

    presentation = deck("Strict")
    presentation.slides[0].notes_slide.notes_text_frame.text = "Spoken"
    result = read(saved(presentation, strict))
    assert (result.text, result.pages[0].reader) == ("Strict\nSpoken", "pptx_xml")


@pytest.mark.parametrize(
    "kind",
    [
        "openxmlformats-officedocument.presentationml.template",
        "openxmlformats-officedocument.presentationml.slideshow",
        "ms-powerpoint.presentation.macroEnabled",
    ],
    ids=["potx", "ppsx", "pptm"],
)
def test_variants(read, kind):
    usual = "openxmlformats-officedocument.presentationml.presentation"
    result = read(replaced(saved(deck("one", "two")), (usual, kind)))
    assert (result.format, result.text) == ("pptx", "one\n\ntwo")


def test_next_reader(read):
    presentation = deck("one", "two")
    presentation.slides[1].notes_slide.notes_text_frame.text = "Spoken"
    result = read(saved(presentation), reader="office_oxide")
    assert (result.text, result.pages[0].reader) == ("one\n\ntwo\nSpoken", "office_oxide")


@pytest.mark.parametrize("replacement", [None, b"<broken"])
def test_lost_slide_costs_no_other(read, replacement):
    def lose(name, data):
        return replacement if name == "ppt/slides/slide2.xml" else data

    result = read(saved(deck("one", "two", "three"), lose))
    assert result.text == "one\n\nthree"
    assert [(w.code, list(w.pages)) for w in result.warnings] == [("damaged", [2])]


def test_slide_listed_many_times_is_cut(read):
    presentation = deck("word " * 2000)
    order = presentation.slides._sldIdLst
    order.extend([copy.copy(order[0]) for _ in range(9999)])
    result = read(saved(presentation), max_text=50_000)
    assert (result.truncated, result.page_count) == (True, 10_000)


def laid_out(read, *boxes):
    """The order of text boxes, each given as its text, left, top, width and height."""
    presentation = deck("T")
    for text, *place in boxes:
        shapes = presentation.slides[0].shapes
        shapes.add_textbox(*(100_000 * number for number in place)).text_frame.text = text
    return read(saved(presentation)).text.split("\n")[1:]


def test_shapes_are_read_as_they_lie_and_not_as_they_are_stacked(read):
    columns = [
        *(("intro", 0, 10, 80, 5), ("left head", 0, 20, 38, 5), ("left body", 0, 25, 38, 25)),
        *(("right head", 42, 19, 38, 5), ("right body", 42, 25, 38, 25), ("source", 0, 55, 80, 5)),
    ]
    stacked = [columns[at] for at in (4, 1, 5, 3, 0, 2)]
    assert laid_out(read, *stacked) == [box[0] for box in columns]
    form = [("a", 0, 10, 20, 5), ("1", 40, 10, 20, 5), ("b", 0, 16, 20, 5), ("2", 40, 16, 20, 5)]
    assert laid_out(read, *form) == ["a", "1", "b", "2"]
    assert laid_out(read, ("שני", 0, 10, 20, 5), ("ראשון", 40, 10, 20, 5)) == ["ראשון", "שני"]


def test_a_placeholder_has_its_place_and_its_bullets_from_the_master(read):
    presentation = deck("T")
    slide = presentation.slides[0]
    slide.placeholders[1].text_frame.text = "point"
    text_box(slide.shapes, "above")
    assert read(saved(presentation), to="markdown").text == "# T\n\nabove\n\n- point"


def test_raised_lowered_and_struck_out_runs(read):
    presentation = deck("T")
    paragraph = text_box(presentation.slides[0].shapes, "10").text_frame.paragraphs[0]
    up, down, struck = ("baseline", "30000"), ("baseline", "-25%"), ("strike", "sngStrike")
    for text, look in (
        ("1", up),
        ("2", up),
        (" H", ("baseline", "0")),
        ("2", down),
        (" 9", struck),
    ):
        run = paragraph.add_run()
        run.text = text
        run._r.get_or_add_rPr().set(*look)
    assert read(saved(presentation)).text == "T\n10¹² H₂ [-9-]"


def test_hidden_slides_and_shapes_are_read_and_told(read):
    presentation = deck("one", "two", "three", "four")
    first, second, third, _ = presentation.slides
    first._element.set("show", "0")
    text_box(second.shapes, "unseen")._element.nvSpPr.cNvPr.set("hidden", "1")
    text_box(third.shapes, "beyond").left = presentation.slide_width
    result = read(saved(presentation))
    assert result.text == "one\n\ntwo\nunseen\n\nthree\nbeyond\n\nfour"
    assert [(w.code, *w.pages) for w in result.warnings] == [("hidden_text", n) for n in (1, 2, 3)]
    next_reader = read(saved(presentation), reader="office_oxide")
    assert [(w.code, *w.pages) for w in next_reader.warnings] == [("hidden_text", 1)]
