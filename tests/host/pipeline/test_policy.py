"""Retries, rescues and resuming, with real failures in real sandboxes."""

import pytest

from generators import DOCUMENTS
from sandboxx import extract
from support.commands import EXAMPLES, run


def runs(result):
    return [(attempt.reader, attempt.outcome) for attempt in result.attempts]


def warnings(result):
    return [(notice.code, notice.pages) for notice in result.warnings]


@pytest.mark.parametrize(
    ("name", "failure", "limits"),
    [
        ("pdf-font-bomb.pdf", "oom", {"memory": "400m"}),
        ("pdf-form-recursion.pdf", "timeout", {"timeout": 3}),
        ("pdf-filter-chain.pdf", "crash", {}),
    ],
)
def test_the_next_reader_rescues_what_killed_the_first(main_engine, name, failure, limits):
    result = extract(DOCUMENTS[name](), **limits)
    assert runs(result) == [("pymupdf", failure), ("pdf_oxide", "ok")]
    assert [page.reader for page in result.pages] == ["pymupdf", "pdf_oxide", "pdf_oxide"]
    assert result.text.startswith("BEFORE") and result.text.endswith("AFTER")
    assert ("recovered", (2, 3)) in warnings(result)


@pytest.mark.parametrize(
    ("action", "reason", "seconds"),
    [("eat", "oom", 30), ("hang", "timeout", 1), ("segfault", "crash", 30)],
)
def test_failures_are_told_apart(engine, standin, action, reason, seconds):
    result = extract(standin(f"{action}()"), memory="128m", timeout=seconds, attempts=1)
    assert (result.status, result.reason, result.retryable) == ("failed", reason, True)


def test_three_attempts_then_75_with_the_pages_in_json_only(standin):
    document = standin("pages('one', segfault, 'three')")
    plain = run("extract", "-", input=document)
    assert (plain.code, plain.out) == (75, "")
    assert "segmentation fault" in plain.err
    result = run("extract", "-", "--json", input=document).json
    assert [a["reader"] for a in result["attempts"]] == ["pymupdf", "pdf_oxide", "pdf_oxide"]
    assert (result["text"], result["page_count"], result["retryable"]) == ("one", 3, True)


def test_a_retry_has_a_fresh_sandbox_and_starts_at_the_first_missing_page(standin):
    code = """
        def page():
            return reader + " " + open("/proc/1/stat").read().split()[21]  # the supervisor's birth
        pages(page, page, segfault if reader == "pymupdf" else page, page)
    """
    result = extract(standin(code), pages="2-4", reuse=10)
    readers, births = zip(*map(str.split, result.text.split("\n\n")), strict=True)
    assert readers == ("pymupdf", "pdf_oxide", "pdf_oxide")
    assert births[0] != births[1] == births[2]
    assert warnings(result) == [("recovered", (3, 4))]


def test_corrupt_gives_the_next_reader_a_look_and_is_final_when_all_agree(standin):
    refuse = "raise Refusal('corrupt', reader + ' says no')"
    result = extract(standin(f"if reader == 'pymupdf': {refuse}\npages('text')"), attempts=1)
    assert (result.text, runs(result)) == ("text", [("pymupdf", "corrupt"), ("pdf_oxide", "ok")])
    result = extract(standin(refuse))
    assert (result.status, result.message, len(result.attempts)) == (
        "unreadable",
        "pymupdf says no",
        2,
    )


@pytest.mark.parametrize("reason", ["unsupported", "encrypted", "too_large", "unsafe"])
def test_other_refusals_are_final(standin, reason):
    result = extract(standin(f"raise Refusal({reason!r}, 'no')"))
    assert (result.status, result.retryable, runs(result)) == (
        "unreadable",
        False,
        [("pymupdf", reason)],
    )


def test_a_failure_and_then_a_refusal_is_still_retryable(standin):
    result = extract(standin("reader == 'pymupdf' and segfault()\nraise Refusal('corrupt', 'no')"))
    assert (result.status, result.reason, len(result.attempts)) == ("failed", "crash", 2)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("raise MemoryError", "oom"),
        ("raise ValueError('<bad_alloc>: malloc failed, out of memory')", "corrupt"),
        ("import struct; struct.unpack('I', b'')", "corrupt"),
        ("import ipaddress; ipaddress.IPv4Address(1).__format__(None)", "corrupt"),  # in a library
        ("no_such_name", "crash"),
        ("len(None)", "crash"),
        ("{}['key']", "crash"),
    ],
)
def test_an_error_is_judged_by_its_type_and_place_and_not_by_its_words(standin, code, reason):
    ours = f"__name__ = 'sandboxx_guest.readers.standin'\n{code}"
    assert extract(standin(ours), attempts=1).reason == reason


def test_a_reader_that_is_still_delivering_gets_another_turn(standin):
    code = "pages(*[lambda: time.sleep(0.1) or reader] * 30)"
    result = extract(standin(code), timeout=2, attempts=1)
    assert (result.text.split(), result.warnings) == (["pymupdf"] * 30, ())
    assert runs(result)[0] == ("pymupdf", "timeout") and runs(result)[-1] == ("pymupdf", "ok")
    late = extract(standin(code), timeout=1, deadline=2)
    assert (late.status, late.reason) == ("failed", "timeout")


def test_a_long_pdf_is_read_side_by_side_as_one_attempt(standin):
    code = """
        job = os.urandom(8).hex()
        pages(*[f"{n} {job}" for n in range(1, 601)])
    """
    for jobs, parts in ((1, 1), (2, 7)):
        result = extract(standin(code), jobs=jobs)
        numbers, readers = zip(*map(str.split, result.text.split("\n\n")), strict=True)
        assert list(map(int, numbers)) == list(range(1, 601))
        assert (len(set(readers)), runs(result)) == (parts, [("pymupdf", "ok")])
    cut = extract(standin(code), jobs=2, max_text=5000)
    assert (cut.truncated, len(cut.text), len(cut.warnings)) == (True, 5000, 1)


def test_a_format_that_is_not_allowed_gets_no_reader():
    result = extract(EXAMPLES / "letter.docx", formats="pdf, xlsx")
    assert (result.reason, result.format, runs(result)) == (
        "unsupported",
        "docx",
        [(None, "unsupported")],
    )
    assert extract(EXAMPLES / "letter.docx", formats=["docx"]).status == "ok"


def test_pages_that_the_next_reader_does_not_count_are_named(standin):
    code = "pages('a', segfault, 'c', 'd') if reader == 'pymupdf' else pages('a', 'b')"
    result = extract(standin(code))
    assert (result.status, result.text, result.page_count) == ("ok", "a\n\nb", 4)
    assert ("damaged", (3, 4)) in warnings(result)
