"""Page ranges, `probe`, and the layout mode's policy."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from generators import DOCUMENTS, ordinary
from sandboxx import Sandbox, extract
from support.commands import finish, run, start, wait_until


def pages_of(result):
    return [(page.number, result.text[page.start : page.end]) for page in result.pages]


def samples(path):
    families = text_string_to_metric_families(path.read_text() if path.exists() else "")
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


@pytest.mark.parametrize("cached", [False, True])
def test_fifteen_ranges_equal_one_whole_read(tmp_path, cached):
    document = ordinary.pdf(300)
    whole = pages_of(extract(document))
    assert len(whole) == 300 and "Page 300 of 300" in whole[-1][1]
    with Sandbox(reuse=20, cache=tmp_path if cached else None) as sandbox:
        for round in range(1 + cached):
            parts = [sandbox.extract(document, pages=f"{n}-{n + 19}") for n in range(1, 300, 20)]
            assert [page for part in parts for page in pages_of(part)] == whole
            assert {part.cached for part in parts} == {bool(round)}


def test_a_range_is_clipped_and_one_outside_is_a_warning():
    with Sandbox(reuse=5) as sandbox:
        clipped = sandbox.extract(ordinary.pptx(5), pages="2,4-99")
        outside = sandbox.extract(ordinary.pptx(5), pages="6-")
    assert ([page.number for page in clipped.pages], clipped.warnings) == ([2, 4, 5], ())
    assert (outside.status, outside.text, outside.page_count) == ("ok", "", 5)
    assert [(w.code, w.message[-1]) for w in outside.warnings] == [("pages_out_of_range", "5")]


def test_pages_not_asked_for_are_not_parsed():
    result = extract(DOCUMENTS["pdf-filter-chain.pdf"](), pages="1,3")  # page 2 is a segfault
    assert (result.text, len(result.attempts)) == ("BEFORE\n\nAFTER", 1)


def test_probe_reads_no_page():
    done = run("probe", "-", input=DOCUMENTS["pdf-glyph-flood.pdf"]())
    assert (done.code, done.out) == (0, "format: pdf\npages: 3\nencrypted: no\n")
    locked = run("probe", "-", "--json", input=DOCUMENTS["pdf-no-password-fits.pdf"]())
    assert (locked.code, locked.json["format"], locked.json["encrypted"]) == (0, "pdf", True)
    noise = run("probe", "-", "--json", input=bytes(range(32)))
    assert (noise.code, noise.json["reason"], noise.json["encrypted"]) == (2, "unsupported", None)


@pytest.mark.parametrize(
    ("action", "outcome"),
    [("eat", "oom"), ("hang", "timeout"), ("segfault", "crash"), ("1 / 0", "corrupt")],
)
def test_a_runaway_layout_reader_is_killed_counted_and_replaced(
    main_engine, standin, tmp_path, action, outcome
):
    code = f"""
        for number in out.pages(2):
            if reader == "liteparse" and number == 2:
                ({action})()
            with out.page(number):
                out.add([Paragraph(reader)])
    """
    metrics = tmp_path / "sandboxx.prom"
    limits = {"layout_memory": "128m", "layout_timeout": 1 if action == "hang" else 30}
    result = extract(standin(code), layout=True, attempts=1, metrics_file=metrics, **limits)
    assert [(a.reader, a.outcome) for a in result.attempts] == [
        ("liteparse", outcome),
        ("pymupdf", "ok"),
    ]
    assert result.text == ("pymupdf" if outcome == "corrupt" else "liteparse") + "\n\npymupdf"
    assert [notice.code for notice in result.warnings] == ["recovered"]
    found = samples(metrics)
    assert found["sandboxx_attempts_total", *sorted(("pdf", "liteparse", outcome))] == 1
    assert found["sandboxx_documents_total", "ok", "pdf", "pymupdf"] == 1
    assert found["sandboxx_attempt_duration_seconds_count", "liteparse"] == 1


def test_metrics_move_while_a_reader_hangs(standin, tmp_path):
    code = "out.pages(1); held = b'x' * (100 << 20); hang()"
    (tmp_path / "in").write_bytes(standin(code))
    metrics = tmp_path / "sandboxx.prom"
    process = start("extract", tmp_path / "in", "--layout", "--metrics-file", metrics)
    try:
        key = "sandboxx_running_memory_bytes", "liteparse"
        wait_until(lambda: samples(metrics).get(key, 0) > 100 << 20)
        assert samples(metrics)["sandboxx_running_sandboxes", "liteparse"] == 1
    finally:
        process.terminate()
        finish(process)
    assert samples(metrics)["sandboxx_running_sandboxes", "liteparse"] == 0


def test_only_the_layout_reader_gets_the_layout_limits(standin):
    code = "pages(lambda: b'x' * (200 << 20) and reader)"
    with Sandbox(memory="128m", layout_memory="512m", attempts=1) as sandbox:
        assert sandbox.extract(standin(code), layout=True).text == "liteparse"
        assert sandbox.extract(standin(code)).reason == "oom"


def test_the_pages_asked_for_decide_whether_layout_runs(standin):
    document = standin("pages(*[reader] * 40)")
    with Sandbox(reuse=5) as sandbox:
        many = sandbox.extract(document, layout=True)
        few = sandbox.extract(document, layout=True, pages="11-999")
        slides = [sandbox.extract(ordinary.pptx(40), layout=layout) for layout in (True, False)]
    assert ([a.reader for a in many.attempts], many.warnings[0].code) == (
        ["pymupdf"],
        "layout_skipped",
    )
    assert ([a.reader for a in few.attempts], few.warnings) == (["liteparse"], ())
    assert (slides[0].text, slides[0].warnings, len(slides[0].attempts)) == (slides[1].text, (), 1)
