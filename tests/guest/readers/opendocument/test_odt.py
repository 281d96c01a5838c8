import pytest

from support.odf_builder import box, cell, content, flat, p, row, table, zipped

LIST_STYLES = """
<text:list-style style:name="L">
 <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
 <text:list-level-style-number text:level="2" style:num-format="a" style:num-suffix=")"
   text:display-levels="2"/>
 <text:list-level-style-bullet text:level="3" text:bullet-char="*"/>
</text:list-style>
<text:list-style style:name="A">
 <text:list-level-style-number text:level="1" style:num-format="A" style:num-prefix="("
   style:num-suffix=")" text:start-value="26"/>
</text:list-style>
<text:outline-style style:name="Outline">
 <text:outline-level-style text:level="1" style:num-format="I"/>
 <text:outline-level-style text:level="2" style:num-format="1" text:display-levels="2"/>
 <text:outline-level-style text:level="3" style:num-format=""/>
</text:outline-style>
<style:style style:name="Plain" style:family="paragraph" style:list-style-name=""/>
<style:style style:name="Child" style:family="paragraph" style:parent-style-name="Plain"/>
"""
CHART = content(
    "chart",
    f"<chart:chart><chart:title>{p('Sales')}</chart:title>"
    + table("local", row("", "North", "South"), row("May", "NaN", "7"))
    + "</chart:chart>",
)


@pytest.fixture(params=[zipped, flat])
def odt(request, read):
    def build_and_read(body, **more):
        result = read(request.param("text", body, **more))
        assert (result.status, result.format, result.page_count) == ("ok", "odt", 1)
        assert [attempt.reader for attempt in result.attempts] == ["odf_xml"]
        return result

    return build_and_read


def item(text, inner="", attributes=""):
    return f"<text:list-item {attributes}>{text and p(text)}{inner}</text:list-item>"


def listing(*items, attributes=""):
    return f"<text:list {attributes}>{''.join(items)}</text:list>"


def heading(level, text, attributes=""):
    return f'<text:h text:outline-level="{level}" {attributes}>{text}</text:h>'


def embedded(address, kind="object"):
    return p(f'<draw:frame><draw:{kind} xlink:href="{address}"/><draw:image/></draw:frame>')


def test_runs_and_white_space(odt):
    body = p(
        "Ü<text:span>b<text:a>u</text:a></text:span>ng<text:s/>raw\n\tbreak<text:tab/>tab"
        '<text:line-break/>line<text:s text:c="100000000000"/>end'
    )
    assert odt(body).text == "Übung raw break\ttab\nline end"


def test_tables_and_sections_stay_in_place(odt):
    inner = f"<table:table-cell>{p('one')}{table('In', row('x', 'y'))}</table:table-cell>"
    merged = cell("Title", 'table:number-columns-spanned="2"') + "<table:covered-table-cell/>"
    head = f"<table:table-header-rows>{row(merged, 'C')}</table:table-header-rows>"
    section = (
        f"<text:section>{p('in')}{table('T', head, row('a', '', inner))}{box('box')}</text:section>"
    )
    assert odt(p("before") + section + p("after")).text == (
        "before\nin\nTitle\t\tC\na\t\tone x y\nbox\nafter"
    )


def test_text_box_follows_its_paragraph_with_its_description(odt):
    shape = f"<draw:g><svg:desc>Described</svg:desc>{box('Boxed')}</draw:g>"
    assert odt(p(f"Un{shape}broken") + p("next")).text == "Unbroken\nDescribed\nBoxed\nnext"


def test_notes_comments_and_margins_appear_once(odt):
    note = (
        "<text:note><text:note-citation>1</text:note-citation><text:note-body>"
        "{}</text:note-body></text:note>"
    )
    comment = (
        "<office:annotation><dc:creator>Author</dc:creator><dc:date>2020</dc:date>"
        f"{p('Remark')}</office:annotation>"
    )
    master = (
        f'<style:master-page style:name="{{}}"><style:header>{p("Top")}</style:header>'
        f'<style:header-left style:display="false">{p("Off")}</style:header-left>'
        f"<style:footer>{p('Bottom')}</style:footer></style:master-page>"
    )
    body = p(f"One{note.format(p('Footnote'))} two{comment}") + p(
        f"three{note.format(p('Endnote'))}"
    )
    assert odt(body, masters=master.format("A") + master.format("B")).text == (
        "Top\nOne[1] two\nthree[n2]\n[1] Footnote\nAuthor: Remark\n[n2] Endnote\nBottom"
    )


def test_tracked_changes_are_accepted(odt):
    def marked(change, text):
        return (
            f'<text:change-start text:change-id="{change}"/>'
            f'{text}<text:change-end text:change-id="{change}"/>'
        )

    changes = (
        "<text:tracked-changes>"
        f'<text:changed-region text:id="d"><text:deletion>{p("gone")}</text:deletion>'
        "</text:changed-region>"
        '<text:changed-region text:id="e"><text:deletion/></text:changed-region>'
        '<text:changed-region text:id="i"><text:insertion/></text:changed-region>'
        "</text:tracked-changes>"
    )
    across = marked("e", "cut</text:p><text:p>whole</text:p><text:p>cut")
    body = p(f'kept <text:change text:change-id="d"/>{marked("i", "new")} {across}end')
    assert odt(changes + body).text == "kept new end"


def test_list_numbers(odt):
    body = (
        listing(
            item("one", listing(item("sub", listing(item("bullet"))), item("sub"))),
            item("two", p("more")),
            attributes='text:style-name="L" xml:id="first"',
        )
        + listing(item("z"), item("next"), attributes='text:style-name="A"')
        + listing(
            item("", listing(item("deep"))),
            item("three"),
            item("nine", attributes='text:start-value="9"'),
            attributes='text:style-name="L" text:continue-list="first"',
        )
        + listing(item("ten"), attributes='text:style-name="L" text:continue-numbering="true"')
        + listing(item("anew"), attributes='text:style-name="L"')
    )
    assert odt(body, styles=LIST_STYLES).text.split("\n") == [
        *("1. one", "1.a) sub", "bullet", "1.b) sub", "2. two", "more", "(Z) z", "(AA) next"),
        *("2.a) deep", "3. three", "9. nine", "10. ten", "1. anew"),
    ]


def test_heading_numbers(odt):
    body = (
        heading(1, "A")
        + heading(2, "B")
        + heading(3, "C")
        + heading(1, "D", 'text:style-name="Child"')
        + heading(1, "E")
        + heading(2, "F")
    )
    assert odt(body, styles=LIST_STYLES).text == "I A\nI.1 B\nC\nD\nII E\nII.1 F"


def test_form_values(odt):
    forms = (
        '<office:forms><form:form><form:text form:id="c" form:current-value="Typed"/>'
        "</form:form></office:forms>"
    )
    assert odt(forms + p('Name<draw:control draw:control="c"/>')).text == "Name Typed"


def test_check_boxes_and_drop_down_lists(odt):
    def mark(kind, *pairs):
        items = "".join(f'<field:param field:name="{n}" field:value="{v}"/>' for n, v in pairs)
        kind = f"vnd.oasis.opendocument.field.{kind}"
        return f'<field:fieldmark field:type="{kind}">{items}</field:fieldmark>'

    entries = ("Dropdown_ListEntry", "Tea"), ("Dropdown_ListEntry", "Milk")
    body = (
        '<office:forms><form:checkbox form:id="c" form:label="Paid" form:current-state="checked"/>'
        '<form:radio form:id="r" form:label="Cash"/></office:forms>'
        + p(mark("FORMCHECKBOX") + mark("FORMCHECKBOX", ("Checkbox_Checked", "true")))
        + p(mark("FORMDROPDOWN", *entries, ("Dropdown_Selected", 1)))
        + p('<draw:control draw:control="c"/><draw:control draw:control="r"/>')
    )
    assert odt(body).text == "☐☒\nMilk\n☒ Paid ☐ Cash"


def test_content_controls_and_field_results(odt):
    body = p(
        "<loext:content-control><text:span>Total</text:span></loext:content-control> "
        '<text:expression text:formula="ooow:6*7">42</text:expression>'
        "<text:script>code()</text:script>"
    )
    assert odt(body).text == "Total 42"


def test_a_footer_is_not_repeated_for_its_page_number(odt):
    footer = p("Manual <text:page-number>{0}</text:page-number>")
    master = f'<style:master-page style:name="M{{0}}"><style:footer>{footer}</style:footer>'
    masters = "".join(master.format(page) + "</style:master-page>" for page in (1, 7))
    assert odt(p("body"), masters=masters).text.count("Manual") == 1


@pytest.mark.parametrize(
    ("numerals", "expected"),
    [("001, 002, 003, ...", "024 x\n025 y"), ("α, β, ... (gr)", "ω x\nαα y")],
)
def test_padded_and_greek_numbers(odt, numerals, expected):
    styles = (
        '<text:list-style style:name="N"><text:list-level-style-number text:level="1"'
        f' style:num-format="{numerals}" text:start-value="24"/></text:list-style>'
    )
    body = listing(item("x"), item("y"), attributes='text:style-name="N"')
    assert odt(body, styles=styles).text == expected


def test_embedded_ole_object_is_reported(odt):
    result = odt(p("text") + embedded("./Object 1", "object-ole"))
    assert (result.text, [w.code for w in result.warnings]) == ("text", ["embedded_files"])


def test_pictures_alone_are_reported(odt):
    picture = p("<draw:frame><draw:image/></draw:frame>")
    assert [w.code for w in odt(picture).warnings] == ["no_text_layer"]
    assert not odt(picture + p("caption")).warnings


def test_chart(read):
    result = read(zipped("text", embedded("./Object 1"), parts={"Object 1/content.xml": CHART}))
    assert (result.text, list(result.warnings)) == ("Sales\n\tNorth\tSouth\nMay\t\t7", [])


def test_flat_file_with_a_chart_and_a_large_picture(read):
    chart = CHART.replace("document-content", "document")
    picture = f"<office:binary-data>{'A' * 10_100_000}</office:binary-data>"
    frame = (
        f"<draw:frame><draw:object>{chart}</draw:object><draw:image>{picture}</draw:image>"
        "</draw:frame>"
    )
    result = read(flat("text", p(frame) + p("after")))
    assert (result.text, list(result.warnings)) == ("Sales\n\tNorth\tSouth\nMay\t\t7\nafter", [])


def test_broken_chart_costs_no_other_text(read):
    parts = {"Object 1/content.xml": CHART[:-30]}
    result = read(zipped("text", embedded("./Object 1") + p("after"), parts=parts))
    assert (result.text, [w.code for w in result.warnings]) == ("after", ["damaged"])


def old_formula(declaration):
    return {
        "META-INF/manifest.xml": (
            '<!DOCTYPE manifest PUBLIC "-//OpenOffice.org//DTD Manifest 1.0//EN" '
            '"Manifest.dtd"><manifest/>'
        ),
        "Object 1/content.xml": f"<!DOCTYPE math:math {declaration}>"
        '<math:math xmlns:math="http://www.w3.org/1998/Math/MathML">'
        "<math:mi>a</math:mi><math:annotation>a over b</math:annotation></math:math>",
    }


def test_document_types_of_old_openoffice_files(read):
    parts = old_formula('PUBLIC "-//OpenOffice.org//DTD Modified W3C MathML 1.01//EN" "math.dtd"')
    assert read(zipped("text", embedded("./Object 1"), parts=parts)).text == "a over b"


def test_formula_that_declares_an_entity_is_refused(read):
    parts = old_formula('PUBLIC "a" "math.dtd" [<!ENTITY e "x">]')
    assert read(zipped("text", embedded("./Object 1"), parts=parts)).reason == "unsafe"


def test_deep_nesting_is_refused(read):
    body = p("<text:span>" * 300 + "</text:span>" * 300)
    assert read(zipped("text", body)).reason == "unsafe"


def test_cut_off_content_keeps_its_start(read):
    cut = content("text", p("first") + p("second")).partition("second")[0]
    result = read(zipped("text", "", parts={"content.xml": cut}))
    assert (result.text, [w.code for w in result.warnings]) == ("first", ["damaged"])


def test_broken_styles_cost_no_body(read):
    result = read(zipped("text", p("body"), parts={"styles.xml": "<broken"}))
    assert (result.text, [w.code for w in result.warnings]) == ("body", ["damaged"])


def test_long_text_is_whole_and_in_order(odt):
    numbers = [str(number) for number in range(9000)]
    body = "".join(
        f"<text:section>{p(n)}</text:section>\n" if n.endswith("7") else p(n) for n in numbers
    )
    assert odt(body).text.split("\n") == numbers


def test_template(read):
    parts = {"mimetype": "application/vnd.oasis.opendocument.text-template"}
    result = read(zipped("text", p("Letter"), parts=parts))
    assert (result.format, result.text) == ("odt", "Letter")


@pytest.mark.parametrize("build", [zipped, flat])
def test_next_reader(read, build):
    result = read(build("text", p("one") + table("T", row("a", "", "c"))), reader="anydoc")
    assert (result.text, result.pages[0].reader) == ("one\na\t\tc", "anydoc")
