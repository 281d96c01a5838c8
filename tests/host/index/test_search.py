"""Queries against one small index, and how the answers are shown."""

import os
import pty
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandboxx.index import catalog, query, reports, store, words
from support import commands
from support.odf_builder import box, flat, row, slide, table

FILLER = "Nothing happens in this sentence. " * 60
ODD_NAME = os.fsdecode(b"odd \xff\n\x1b[31m \x1b]0;title\x07 [bold]name.fodt")
DOCUMENTS = {
    "letters.fodt": "Die Übung in der Straße. Ελληνικός καφές. ЁЛКА. Ｆｕｌｌ１２ Łódź ﬁnal Acme™. "
    + unicodedata.normalize("NFD", "Un café crème."),
    "asia.fodt": "私は東京都に住んでいます。猫がｶﾞﾗｽを割った。"
    "我们在北京大学学习Python。서울에서 만나요",
    "apart.fodt": "方角は東。京の都。",
    "report.fodt": f"{FILLER}The annual report is late. {FILLER}",
    "reversed.fodt": "A report, annual or not, on budgets. Salt AND pepper: e-mail (draft) ^up.",
    "budget.fodt": "Figures.",
    "talk.fodp": flat(
        "presentation",
        "".join(slide(box(text)) for text in ("Welcome otters", "Beavers and otters", "Herons")),
    ),
    "book.fods": flat("spreadsheet", table("One", row("x")) + table("Costs", row("rent", "900"))),
    ODD_NAME: "walrus",
    f"{ODD_NAME}.bin": b"\x00\x01",
}


@pytest.fixture(scope="module")
def shelf(new_shelf):
    shelf = new_shelf()
    for name, content in DOCUMENTS.items():
        shelf.put(name, content)
    shelf.indexing = shelf.index()
    return shelf


def look_up(shelf, *arguments):
    """By name, the best file first, with what is highlighted. In process, which is quicker."""
    with store.reading(shelf.db) as db:
        hits = reports.search(db, query.parse(arguments), 20)["results"]
    return {
        os.path.basename(hit["file"]): [
            hit["snippet"][span["start"] : span["end"]] for span in hit["highlights"]
        ]
        for hit in hits
    }


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("ubung", "Übung"),
        ("U\u0308BUNG", "Übung"),
        ("STRASSE", "Straße"),
        ("ελληνικοσ", "Ελληνικός"),
        ("елка", "ЁЛКА"),
        ("full12", "Ｆｕｌｌ１２"),
        ("lodz", "Łódź"),
        ("final", "ﬁnal"),
        ("acme", "Acme"),
        ("café", "cafe\u0301"),
        ("creme", "cre\u0300me"),
        ("stra*", "Straße"),
    ],
)
def test_case_and_accents_are_ignored(shelf, typed, shown):
    assert look_up(shelf, typed) == {"letters.fodt": [shown]}


@pytest.mark.parametrize(
    "typed",
    ["猫", "東京", "東京都", "住んで", "北京大学", "学习Python", "Python", "서울", "ます。猫"],
)
def test_words_are_found_inside_unspaced_sentences(shelf, typed):
    assert look_up(shelf, typed) == {"asia.fodt": [typed]}


def test_kana_keep_their_voicing_and_lose_their_width(shelf):
    assert look_up(shelf, "ガラス") == {"asia.fodt": ["ｶﾞﾗｽ"]}
    assert look_up(shelf, "カラス") == look_up(shelf, "京東") == {}
    assert look_up(shelf, "猫\u3000北京") == {"asia.fodt": ["猫", "北京"]}


@pytest.mark.parametrize(
    "arguments",
    [
        ["annual report"],
        ['"annual report"'],
        ['"annual', 'report"'],
        ["“annual report”"],
        ["annual rep*"],
        ['"annual rep"*'],
        ["annual_report"],
    ],
)
def test_a_phrase_keeps_its_order(shelf, arguments):
    assert look_up(shelf, *arguments) == {"report.fodt": ["annual report"]}


def test_all_words_must_be_in_the_file_but_anywhere_in_it(shelf):
    assert set(look_up(shelf, "annual", "report")) == {"report.fodt", "reversed.fodt"}
    assert look_up(shelf, 'late "annual report"') == {"report.fodt": ["annual report", "late"]}
    assert look_up(shelf, "welcome", "herons", "talk") == {"talk.fodp": ["Welcome"]}
    assert look_up(shelf, "otters herons") == {"talk.fodp": ["otters Herons"]}
    assert look_up(shelf, "otters", "walrus") == look_up(shelf, "otter") == {}


def test_a_match_in_the_name_ranks_high(shelf):
    assert list(look_up(shelf, "budget*")) == ["budget.fodt", "reversed.fodt"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["salt", "NOT", "pepper"],
        ["salt", "OR"],
        ["-salt"],
        ["pepper:"],
        ["^up"],
        ['"salt'],
        ["(draft"],
    ],
)
def test_operators_are_text(shelf, arguments):
    assert list(look_up(shelf, *arguments)) == ["reversed.fodt"]


def test_an_operator_does_not_widen_a_search(shelf):
    assert look_up(shelf, "salt", "OR", "walrus") == look_up(shelf, "name:budget") == {}


@given(st.lists(st.text(st.sampled_from('ae "*():^-+{}東。\\\0\udcff') | st.characters())))
def test_nothing_typed_is_an_error(shelf, arguments):
    assert set(look_up(shelf, *arguments)) <= set(DOCUMENTS)


@given(st.text(st.sampled_from("aé\u0301ßｶﾞが東。 .\n\t™½한\u200d") | st.characters()))
def test_each_term_has_its_place_in_the_text(text):
    terms, spans = words.terms(text).split(), words.spans(text)
    for term, (start, end) in zip(terms, spans, strict=True):
        assert term == words.STOP or term in words.terms(text[start:end])


@given(st.text(st.sampled_from("ae\u0301か\u3099東。, \n"), min_size=1, max_size=40))
def test_cutting_a_page_into_passages_changes_no_term(piece):
    text = f"{piece}京" * 2000
    passages = list(catalog.passages(text))
    assert len(passages) > 1 and "".join(passages) == text
    assert " ".join(map(words.terms, passages)) == words.terms(text)


def test_the_output_names_the_best_slide_or_sheet(shelf):
    def printed(*words):
        return commands.run("search", "--db", shelf.db, *words).out.replace(f"{shelf.folder}/", "")

    assert printed("otters", "beavers") == "talk.fodp, slide 2\n    Beavers and otters\n"
    assert printed("rent") == "book.fods, sheet 2 (Costs)\n    Costs rent 900\n"
    assert printed("budget") == "budget.fodt (by name)\n"
    name, snippet = printed("late").splitlines()
    assert name == "report.fodt"
    assert snippet.startswith("    …") and snippet.endswith("…") and len(snippet) < 200
    assert "sentence. The annual report is late. Nothing" in snippet


def test_json_and_limit(shelf):
    found = commands.run("search", "--db", shelf.db, "--json", "900").json
    hit = {"file": str(shelf.folder / "book.fods"), "state": "read", "reason": None}
    hit |= {"format": "ods", "inside": [], "page": 2, "label": "Costs", "snippet": "Costs rent 900"}
    hit |= {"highlights": [{"start": 11, "end": 14}]}
    assert found == {"schema": 1, "total": 1, "results": [hit]}
    limited = commands.run("search", "annual", "--limit", 1, env={"SANDBOXX_DB": str(shelf.db)})
    assert limited.out.count(".fodt") == 1 and "1 of 2 files" in limited.err


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["unicorn"], 1), (["*", '"'], 1), ([], 64), (["a", "--limit", "0"], 64), (["a " * 300], 64)],
)
def test_no_match_and_wrong_usage_get_one_line(shelf, arguments, code):
    done = commands.run("search", "--db", shelf.db, *arguments)
    assert (done.code, done.out, done.err.count("\n")) == (code, "", 1)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_highlights_unless_it_declines(shelf, no_color):
    ours, theirs = pty.openpty()
    env = {"NO_COLOR": no_color, "TERM": "xterm"}
    commands.run("search", "--db", shelf.db, "rent", stdout=theirs, env=env)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):
        while piece := screen.read(4096):
            shown += piece
    assert (b"    Costs rent 900" if no_color else b"\x1b[1;31mrent\x1b[0m 900") in shown
    assert (b"\x1b" in shown) != bool(no_color)


def test_odd_names_are_indexed_and_printed_safely(shelf):
    assert shelf.find("walrus") == [ODD_NAME]
    found = commands.run("search", "--db", shelf.db, "odd").out
    status = commands.run("status", "--db", shelf.db).out
    assert found.count("\n") == 2
    for printed in (found, status, shelf.indexing.err):
        assert "odd \\udcff [31m ]0;title [bold]name.fodt.bin" in printed
        assert printed.replace("\n", "").isprintable()


def test_a_search_and_an_idle_run_import_nothing_heavy(shelf):
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    for done in commands.run("search", "--db", shelf.db, "rent", env=env), shelf.index(env=env):
        imported = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
        assert "sqlite3" in imported and not imported & {"rich", "docker"}
