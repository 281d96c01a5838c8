"""The plan alone: facts in, the next step out."""

from hypothesis import given
from hypothesis import strategies as st

from sandboxx.config.settings import Settings
from sandboxx.model import ranges
from sandboxx.pipeline.plan import Facts, Read, Run, Verdict, lost_to_ocr, next_step

SETTINGS = Settings()
SCAN = Facts(
    wanted=ranges.ALL,
    format="pdf",
    page_count=30,
    last_page=30,
    scans=range(1, 31),
    has_details=True,
)


def ocr_run(outcome, stopped_at, delivering=False):
    return Run("ocr", "tesseract", Verdict(outcome), delivering, stopped_at)


def test_scans_are_shared_evenly_a_few_pages_at_a_time():
    assert next_step(SCAN, SETTINGS).parts == (((1, 10),), ((11, 20),), ((21, 30),))
    assert [part[0][0] for part in next_step(SCAN._replace(cores=2), SETTINGS).parts] == [
        1,
        9,
        17,
        25,
    ]


def test_a_failure_costs_the_page_that_it_stopped_at():
    runs = [ocr_run("oom", 2, True), ocr_run("timeout", 3), ocr_run("timeout", 5, True)]
    facts = SCAN._replace(scans=range(2, 7), runs=runs)
    assert next_step(facts, SETTINGS).parts == (((4, 6),),)
    assert lost_to_ocr(runs, facts.scans) == {2: Verdict("oom"), 3: Verdict("timeout")}


def test_a_refusal_or_the_deadline_ends_ocr_and_keeps_the_result():
    assert next_step(SCAN._replace(runs=[ocr_run("unsupported", 1)]), SETTINGS) == Verdict("ok")
    assert next_step(SCAN._replace(in_time=False), SETTINGS) == Verdict("ok")


@given(st.data(), st.booleans(), st.sampled_from([(), ranges.ALL]))
def test_readers_that_give_nothing_are_soon_given_up(data, layout, wanted):
    facts = Facts(wanted=wanted, wants_layout=layout)
    while isinstance(step := next_step(facts, SETTINGS), Read):
        assert len(facts.runs) <= SETTINGS.attempts + 2
        outcome = data.draw(st.sampled_from(["oom", "timeout", "crash", "corrupt", "unsafe"]))
        name = facts.format or data.draw(st.sampled_from([None, "pdf", "zip"]))
        reader = data.draw(st.sampled_from([None, step.readers.get(name)]))
        run = Run(step.purpose, reader, Verdict(outcome))
        facts = facts._replace(format=name, runs=[*facts.runs, run])
    failures = [run.verdict for run in facts.runs if run.failed]
    assert step == failures[-1] if failures else step.outcome in ("corrupt", "unsafe")
