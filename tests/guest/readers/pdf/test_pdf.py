"""The text that pages draw, and what is said when some of it is missing."""

import pytest

from generators.pdf import page_tree_bomb
from generators.writers.pdf import HELVETICA, TREE, Pdf, show
from support.pdfs import add_mapped, add_noise, add_scan, attempts, drawn, of_pages, texts, warned

both_readers = pytest.mark.parametrize("reader", ["pymupdf", "pdf_oxide"])


def between(add):
    pdf = of_pages("Before")
    add(pdf)
    pdf.text_page("After")
    return pdf.save()


def mapped(words, gap=0):
    pdf = Pdf()
    add_mapped(pdf, words, gap)
    return pdf.save()


@both_readers
def test_pages_and_ranges(read, reader):
    data = of_pages("One", "Two", "Three", "Four").save()
    whole = read(data, reader=reader)
    assert (texts(whole), warned(whole)) == (["One", "Two", "Three", "Four"], [])
    assert attempts(whole) == [(reader, "ok")]
    some = read(data, reader=reader, pages="2,4-9")
    assert (texts(some), some.page_count) == (["Two", "Four"], 4)


@both_readers
def test_pages_outside_the_range_are_not_parsed(read, reader):
    result = read(between(add_noise), reader=reader, pages="1,3")
    assert (texts(result), warned(result)) == (["Before", "After"], [])


@pytest.mark.parametrize("turn", ["0 1 -1 0", "-1 0 0 -1", "0 -1 1 0", "0.8 0.6 -0.6 0.8"])
@pytest.mark.parametrize("rotate", [0, 90])
def test_rotated_text(read, turn, rotate):
    content = show("Upright") + f"BT /F1 12 Tf {turn} 300 300 Tm (Turned on its side) Tj ET"
    result = read(drawn(content, entries=f"/Rotate {rotate}"))
    assert result.text == "Upright\n\nTurned on its side"


@both_readers
def test_ligatures_become_letters(read, reader):
    result = read(mapped(["di\ufb03cult o\ufb03ce \ufb01le"]), reader=reader)
    assert result.text == "difficult office file"


@pytest.mark.parametrize(
    ("seen", "meant"),
    [
        (["םילקש", "250", "ריחמ"], "מחיר 250 שקלים"),
        (["رانيد", "12.5", "رعسلا"], "السعر 12.5 دينار"),
        (["שדח", "PDF", "file", "ץבוק"], "קובץ PDF file חדש"),
        (["He", "said", "םלוע", "םולש", "and", "left"], "He said שלום עולם and left"),
        (["\ufee1\ufefc\ufeb3"], "سلام"),
    ],
    ids=["hebrew", "arabic", "latin inside", "latin outside", "positional forms"],
)
def test_right_to_left_text_is_in_logical_order(read, seen, meant):
    assert read(mapped(seen, gap=300)).text == meant


@pytest.mark.parametrize("line", ["hệ thống sử dụng", "데비안 프로젝트 역사", "भारत एक देश"])
def test_a_gap_is_a_space_in_any_script(read, line):
    assert read(mapped(line.split(), gap=300)).text == line


def test_an_accent_joins_only_the_letter_that_it_is_drawn_over(read):
    pdf = Pdf()
    font = HELVETICA.partition("/Encoding")[0] + (
        "/Encoding<</Differences[1/acute/dieresis/dotlessi/cedilla]>>"
    )
    line = r"(caf) -110 (\1) 443 (e ) -195 (\2) 528 (Ubung Mart\1) 305 (\3n garc) 416 (\4) -83 (on)"
    content = f"BT /F2 12 Tf 72 720 Td [{line}] TJ 0 -14 Td (d\\1une) Tj ET"
    pdf.page(pdf.stream(content), font=pdf.add(f"<<{font}>>"))
    assert read(pdf.save()).text == "café Übung Martín garçon\nd´une"


def test_text_that_is_drawn_twice_to_look_bold_is_given_once(read):
    content = show("Heading") + "1 0 0 1 .3 0 cm " + show("Heading")
    content += show("Again", height=706) + show("Again", height=692)
    assert read(drawn(content)).text == "Heading\nAgain\nAgain"


@both_readers
def test_a_scan_among_text_pages_is_named(read, reader):
    result = read(between(add_scan), reader=reader, ocr="never")
    assert texts(result) == ["Before", "", "After"]
    assert warned(result) == [("no_text_layer", (2,))]


def test_a_scan_with_an_invisible_text_layer_is_read(read):
    result = read(between(lambda pdf: add_scan(pdf, "3 Tr " + show("Recognised"))))
    assert (texts(result), warned(result)) == (["Before", "Recognised", "After"], [])


def test_fonts_that_name_no_letters_are_reported(read):
    result = read(between(lambda pdf: add_mapped(pdf, ["\ufffd" * 9])), ocr="never")
    assert warned(result) == [("no_text_layer", (2,))]


@pytest.mark.parametrize("entries", ["", "/Filter/FlateDecode"])
def test_a_blank_page_is_no_loss(read, entries):
    result = read(between(lambda pdf: pdf.page(pdf.encoded(b"", entries))))
    assert (texts(result), warned(result)) == (["Before", "", "After"], [])


@pytest.mark.parametrize(
    "add",
    [
        add_noise,
        lambda pdf: pdf.page("99 0 R"),
        lambda pdf: pdf.page(pdf.stream("/Missing Do")),
        lambda pdf: pdf.kids.append("99 0 R"),
    ],
    ids=["noise", "no content", "no form", "no page"],
)
def test_an_error_on_one_page_costs_no_other(read, add):
    result = read(between(add))
    assert texts(result) == ["Before", "", "After"]
    assert warned(result) == [("damaged", (2,))]


def test_the_next_reader_names_a_damaged_page_too(read):
    result = read(between(add_noise), reader="pdf_oxide")
    assert (texts(result), warned(result)) == (["Before", "", "After"], [("damaged", (2,))])


def test_a_damaged_page_keeps_its_text_so_far(read):
    def add(pdf):
        noise = pdf.encoded(b"\x78\xda" + b"\xff" * 200, "/Filter/FlateDecode")
        pdf.page(f"[{pdf.stream(show('So far'))} {noise}]")

    result = read(between(add))
    assert (texts(result)[1], warned(result)) == ("So far", [("damaged", (2,))])


@both_readers
def test_a_file_without_its_index_is_repaired_and_says_so(read, reader):
    result = read(of_pages("One", "Two").save().partition(b"xref")[0], reader=reader)
    assert (texts(result), warned(result)) == (["One", "Two"], [("damaged", ())])


@pytest.mark.parametrize("count", [1, 7, 10**9])
def test_a_wrong_page_count_is_not_trusted(read, count):
    result = read(of_pages("One", "Two", "Three").save(count=count))
    assert (texts(result), result.page_count) == (["One", "Two", "Three"], 3)
    assert warned(result) == [("damaged", ())]


def test_a_tree_with_branches_is_no_damage(read):
    pdf = of_pages("One", "Two", "Three")
    pdf.kids[:2] = [pdf.add(f"<</Type/Pages/Count 2/Kids[{' '.join(pdf.kids[:2])}]>>")]
    result = read(pdf.save(count=3))
    assert (texts(result), warned(result)) == (["One", "Two", "Three"], [])


def test_the_next_reader_takes_what_the_first_gives_up_on(read):
    data = of_pages("One", "Two").save().replace(f"/Pages {TREE}".encode(), b"/Pages 9 0 R")
    result = read(data)
    assert attempts(result) == [("pymupdf", "corrupt"), ("pdf_oxide", "ok")]
    assert texts(result) == ["One", "Two"]
    assert ("recovered", (1, 2)) in warned(result)


def test_a_file_with_no_readable_page_is_corrupt(read):
    pdf = Pdf()
    add_noise(pdf)
    result = read(pdf.save())
    assert attempts(result) == [("pymupdf", "corrupt"), ("pdf_oxide", "corrupt")]
    assert result.message == "it is cut off or damaged, and none of its pages can be read"


def test_too_many_declared_pages_are_refused_by_the_first_reader(read):
    result = read(page_tree_bomb())
    assert attempts(result) == [("pymupdf", "too_large")]
    assert result.message == "it has 1,000,000,000 pages; the limit is 100,000"


@both_readers
@pytest.mark.parametrize("name", ["bad_alloc", "malloc#20failed", "out#20of#20memory"])
def test_a_name_in_the_file_cannot_pass_for_a_failed_allocation(read, reader, name):
    def add(pdf):
        content = pdf.encoded(b"noise", f"/Filter/{name}")
        pdf.page(f"[{pdf.stream(f'/{name} Do /{name} gs BT /{name} 9 Tf ET')} {content}]")

    result = read(between(add), reader=reader)
    assert (attempts(result), texts(result)) == ([(reader, "ok")], ["Before", "", "After"])


def test_a_name_that_is_no_utf_8_costs_nothing(read):
    result = read(drawn(show("Caf", "F2"), face="Caf#E9", entries="/Annots[<</Subtype/N#F6te>>]"))
    assert (texts(result), warned(result)) == (["Caf"], [])
