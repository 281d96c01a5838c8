"""Retries, rescues and resuming, with real failures in real sandboxes."""

import pytest

from generators import DOCUMENTS
from sandboxx import extract
from support.commands import run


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
    assert "Segmentation fault" in plain.err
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


def test_an_allocation_failure_dressed_as_a_parse_error_is_oom(standin):
    result = extract(standin("raise RuntimeError('code=2: realloc (9 bytes) failed')"), attempts=1)
    assert result.reason == "oom"


def test_pages_that_the_next_reader_does_not_count_are_named(standin):
    code = "pages('a', segfault, 'c', 'd') if reader == 'pymupdf' else pages('a', 'b')"
    result = extract(standin(code))
    assert (result.status, result.text, result.page_count) == ("ok", "a\n\nb", 4)
    assert ("damaged", (3, 4)) in warnings(result)
