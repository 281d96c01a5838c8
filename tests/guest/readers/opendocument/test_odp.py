import pytest

from support.commands import FILES
from support.odf_builder import MIMETYPE, box, content, flat, p, slide, zipped

HARVEST = FILES / "harvest.fodp"


def test_groups_tables_notes_comments_and_master(read):
    result = read(HARVEST)
    assert (result.format, list(result.warnings)) == ("odp", [])
    assert [result.text[page.start : page.end].split("\n") for page in result.pages] == [
        [
            *("Harvest", "Übung in a group", "2 * 3 on slide 1", "Author: Count again"),
            *("Orchard cooperative", "Autumn meeting", "Speak slowly", "Beside the notes"),
        ],
        [
            *("Fruit\tKind\tCrates", "Pear\t\t12", "Merged\t\tThird", "\tTwo lines\tLast"),
            *("Below the table", "Orchard cooperative"),
        ],
    ]


def test_prompts_and_hidden_master_shapes_are_left_out(read):
    styles = (
        '<style:style style:name="bare" style:family="drawing-page"><style:drawing-page-properties'
        ' presentation:background-objects-visible="false"/></style:style>'
    )
    masters = f'<style:master-page style:name="M">{box("Logo")}</style:master-page>'
    prompt = box("Click to add text", 'presentation:placeholder="true"')
    body = slide(box("one"), prompt) + slide(box("two"), attributes='draw:style-name="bare"')
    assert read(zipped("presentation", body, styles, masters)).text == "one\nLogo\n\ntwo"


def test_slide_with_only_a_picture_is_reported(read):
    body = slide(box("one")) + slide("<draw:frame><draw:image/></draw:frame>") + slide()
    warnings = read(zipped("presentation", body)).warnings
    assert [(w.code, list(w.pages)) for w in warnings] == [("no_text_layer", [2])]


@pytest.mark.parametrize("reader", [None, "anydoc"])
@pytest.mark.parametrize("build", [zipped, flat])
def test_range(read, build, reader):
    body = "".join(slide(box(word)) for word in ("one", "two", "three", "four"))
    result = read(build("presentation", body), pages="2,4", reader=reader)
    assert (result.page_count, result.text) == (4, "two\n\nfour")
    assert result.pages[0].reader == (reader or "odf_xml")


def test_fields_are_filled_in(read):
    fields = (
        "<loext:page-name>&lt;slide-name&gt;</loext:page-name>: "
        "<text:page-number>?</text:page-number> of <text:page-count>?</text:page-count>"
    )
    body = slide(box(fields), attributes='draw:name="Start"') + slide()
    assert read(zipped("presentation", body)).text == "Start: 1 of 2"


def test_template_with_a_chart(read):
    parts = {
        "mimetype": MIMETYPE + "presentation-template",
        "Chart/content.xml": content("chart", f"<chart:title>{p('Sales')}</chart:title>"),
    }
    body = slide('<draw:frame><draw:object xlink:href="./Chart"/></draw:frame>')
    result = read(zipped("presentation", body, parts=parts))
    assert (result.format, result.text) == ("odp", "Sales")
