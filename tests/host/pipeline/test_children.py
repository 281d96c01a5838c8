"""Files inside files, with stand-in readers in real sandboxes."""

import gzip
import hashlib
import json
import time
from dataclasses import replace

import pytest

from sandboxx import Sandbox, extract
from sandboxx.model.result import json_pieces
from support.standins import SECRET, searcher
from support.standins import standin as made


def holding(text, **children):
    sending = "".join(f"out.child({name!r}, {data!r})\n" for name, data in children.items())
    return made(f"{sending}pages({text!r})")


TREE = holding("top", a=holding("A", inner=holding("deep")), junk=b"\1\2\3\0" * 9, b=holding("B"))


def codes(file):
    return [notice.code for notice in file.warnings]


def names(result):
    return [child.name for child in result.children]


@pytest.fixture
def sandbox(standin):
    with Sandbox(jobs=2) as sandbox:
        yield sandbox


def test_children_follow_their_parent_depth_first(main_engine, standin):
    result = extract(TREE, jobs=2)
    assert result.text == "top\n\na\nA\n\ninner\ndeep\n\njunk\n\nb\nB"
    assert [
        (c.name, c.parent, c.reason, result.text[c.start : c.end]) for c in result.children
    ] == [
        *(("a", None, None, "A"), ("inner", 0, None, "deep")),
        *(("junk", None, "unsupported", ""), ("b", None, None, "B")),
    ]
    last = result.children[-1]
    assert (last.size, last.sha256) == (len(holding("B")), hashlib.sha256(holding("B")).hexdigest())
    assert (result.status, codes(result), len(result.pages)) == ("ok", ["embedded_files"], 1)
    assert json.loads("".join(json_pieces(result))) == result.to_dict()
    assert list(result.to_dict()["children"][0]) == [
        *("name", "parent", "size", "sha256", "format", "status", "reason", "message", "start"),
        *("end", "page_count", "pages", "metadata", "active", "warnings", "attempts"),
    ]


def test_a_childs_reader_sees_neither_its_parents_nor_a_siblings_bytes(main_engine, standin):
    sibling = holding(SECRET * 20_000)
    with Sandbox(jobs=1) as sandbox:
        sandbox.extract(holding("so that the image is older than the search"))
        result = sandbox.extract(holding(SECRET, before=sibling, me=searcher(time.time())))
    before, me = (result.text[child.start : child.end] for child in result.children)
    found, saw_files, other_processes, _ = json.loads(me)
    assert before.startswith(SECRET) and (found, saw_files) == (["SEARCHER"], True)
    assert other_processes == (["1"] if main_engine == "docker" else [])  # the supervisor


def test_a_name_stays_text_in_every_output(sandbox):
    document = holding("top", **{"<b>\x1b[2J\n*x*": holding("in")})
    for to, line in (
        ("text", "<b> [2J *x*"),
        ("markdown", r"# \<b> \[2J \*x\*"),
        ("html", "&lt;b&gt;"),
    ):
        result = sandbox.extract(document, to=to)
        (child,) = result.children
        assert line in result.text[: child.start] and "in" in result.text[child.start : child.end]


def test_a_child_that_fails_costs_only_itself(sandbox):
    result = sandbox.extract(holding("top", a=holding("A"), bad=made("segfault()"), c=holding("C")))
    assert [(c.status, len(c.attempts)) for c in result.children] == [
        ("ok", 1),
        ("failed", 3),
        ("ok", 1),
    ]
    assert (result.status, codes(result), result.text[-1]) == ("ok", ["embedded_files"], "C")


def test_a_child_that_claims_a_cut_costs_no_sibling(sandbox):
    liar = "out.pages(1); record(wire.PAGE, number=1); record(wire.PAGE_END, cut=True)"
    result = sandbox.extract(holding("top", liar=made(liar), c=holding("C")))
    assert (names(result), result.text[-1], result.truncated) == (["liar", "c"], "C", True)
    assert list(map(codes, result.children)) == [["truncated"], []]


def test_a_cut_at_blanks_is_put_down_to_the_limit(sandbox):
    for most in range(106, 112):
        result = sandbox.extract(gzip.compress(b"hello world of words\n\n" * 99), max_text=most)
        assert "raise --max-text" in result.warnings[-1].message


def test_a_retry_sends_no_child_twice(sandbox):
    code = f"out.child('a', {holding('A')!r})\npages(segfault if reader == 'pymupdf' else 'top')"
    assert names(sandbox.extract(made(code), max_unpacked=len(holding("A")))) == ["a"]


def test_depth(sandbox):
    flat = sandbox.extract(TREE, depth=0)
    assert (flat.text, flat.children, flat.truncated) == ("top", (), False)
    assert codes(flat) == ["embedded_files"]
    one = sandbox.extract(TREE, depth=1)
    assert (names(one), one.status, one.truncated) == (["a", "junk", "b"], "ok", True)
    assert "--depth" in one.warnings[-1].message
    assert not sandbox.extract(TREE, depth=2).truncated


@pytest.mark.parametrize("most", range(5))
def test_the_first_children_in_order_are_those_within_the_limit(sandbox, most):
    result = sandbox.extract(TREE, max_children=most)
    assert (names(result), result.truncated) == (["a", "inner", "junk", "b"][:most], most < 4)
    assert any("--max-children" in notice.message for notice in result.warnings) == (most < 4)


def test_the_limit_on_text_bounds_the_whole(sandbox):
    result = sandbox.extract(TREE, max_text=18)
    assert (result.text, result.truncated) == ("top\n\na\nA\n\ninner\nde", True)
    assert "truncated" in codes(result)


def test_one_budget_holds_for_all_that_is_unpacked(sandbox):
    padded = holding("leaf") + b"\0" * 1000
    document = holding("top", a=holding("A", leaf=padded), b=padded)
    needed = sum(child.size for child in sandbox.extract(document).children)
    assert sandbox.extract(document, max_unpacked=needed).status == "ok"
    over = sandbox.extract(document, max_unpacked=needed - 1)
    assert (over.status, over.reason, over.text, over.children) == ("unreadable", "unsafe", "", ())


@pytest.mark.parametrize("flood", ["record(wire.BYTES, bytes(1 << 18))", "pass"])
def test_a_reader_that_floods_the_host_with_children_meets_the_same_budget(standin, flood):
    code = f"""
        while True:
            record(wire.CHILD, name="x")
            {flood}
            record(wire.CHILD_END, size=0)
    """
    result = extract(standin(code), max_unpacked="4m", max_children=1000, attempts=1)
    assert result.children == () and "than the limit allows" in result.message


def test_a_file_that_holds_itself_is_read_once(sandbox):
    result = sandbox.extract(made("[out.child(n, document.data) for n in 'abc']\npages('me')"))
    assert [(child.reason, child.attempts) for child in result.children] == [("unsafe", ())] * 3


def test_the_deadline_keeps_what_was_read(sandbox):
    sandbox.extract(holding("warm"))
    document = holding("top", a=holding("A"), slow=made("hang()"), c=holding("C"))
    result = sandbox.extract(document, deadline=3)
    assert (result.status, result.truncated, names(result)) == ("ok", True, ["a"])
    assert "2 files were left when --deadline" in result.warnings[-1].message


def test_children_are_read_side_by_side_up_to_jobs(standin):
    timed = "began = time.time(); time.sleep(0.5); pages(f'{began} {time.time()}')"
    document = holding("", **{name: made(f"{timed} # {name}") for name in "abcd"})
    for jobs in (1, 2):
        result = extract(document, jobs=jobs)
        spans = [list(map(float, result.text[c.start : c.end].split())) for c in result.children]
        assert max(sum(a <= start < b for a, b in spans) for start, _ in spans) == jobs


def test_a_tree_comes_whole_from_the_cache_and_heals_when_a_child_is_gone(standin, tmp_path):
    def plain(result):
        children = tuple(replace(child, attempts=()) for child in result.children)
        return replace(result, children=children, attempts=(), cached=False, engine=None)

    with Sandbox(cache=tmp_path) as sandbox:
        shallow = sandbox.extract(TREE, depth=1)
        first, hit = sandbox.extract(TREE), sandbox.extract(TREE)
        assert (shallow.cached, first.cached, hit.cached) == (False, False, True)
        assert plain(first) == plain(hit) == plain(extract(TREE))
        for limit in ({"depth": 0}, {"depth": 1}, {"max_children": 1}, {"max_unpacked": 9}):
            cached, read = sandbox.extract(TREE, **limit), extract(TREE, **limit)
            assert (cached.text, cached.reason, codes(cached)) == (
                read.text,
                read.reason,
                codes(read),
            )
