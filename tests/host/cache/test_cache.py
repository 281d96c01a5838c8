import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from sandboxx import Sandbox, extract
from sandboxx.cache.store import FILE_NAME, Cache
from sandboxx.model import ranges
from sandboxx.pipeline.assemble import Draft
from sandboxx.protocol.records import PageText
from support.commands import EXAMPLES, run

STAMPED = "pages(*[lambda: f'{reader} {time.time_ns()}'] * 4)"  # tells a page read anew
WRITER = """
import sys
from pathlib import Path
from sandboxx.cache.store import Cache
from test_cache import draft_of, text_of
cache = Cache(Path(sys.argv[1]), 400_000)
for n in range(int(sys.argv[2]), 10**9):
    cache.store((str(n), "image"), draft_of(text_of(n), text_of(-n)))
    print(n, flush=True)
"""


def text_of(seed):
    return random.Random(str(seed)).randbytes(20_000).hex()


def draft_of(*texts):
    pages = {n: PageText(n, None, "pymupdf", text) for n, text in enumerate(texts, 1)}
    return Draft(ranges.ALL, 1 << 24, "pdf", len(texts), pages=pages)


def stored(cache, name):
    draft = Draft(ranges.ALL, 1 << 24)
    cache.load((name, "image"), draft, lambda: False)
    return [page.text for page in draft.pages.values()]


def test_a_hit_equals_a_read_and_an_overlap_reads_only_what_is_missing(standin, tmp_path):
    code = """
        out.warn("embedded_files", "of the document")
        for number in out.pages(4):
            with out.page(number, f"label {number}"):
                out.write(str(time.time_ns()))
                out.warn("damaged", "of a page")
    """
    with Sandbox(cache=tmp_path / "cache", reuse=5) as sandbox:
        first, again = (sandbox.extract(standin(code), pages="2-3") for _ in range(2))
        whole = sandbox.extract(standin(code))
    assert len(first.warnings) == 2
    assert again == replace(first, cached=True, attempts=(), engine=None)
    assert (whole.cached, len(whole.pages), first.text in whole.text) == (False, 4, True)
    modes = [
        path.stat().st_mode & 0o777 for path in (tmp_path / "cache", tmp_path / "cache" / FILE_NAME)
    ]
    assert modes == [0o700, 0o600]


def test_a_full_hit_needs_no_engine_and_no_sdk(docker_engine, tmp_path):
    arguments = ("extract", EXAMPLES / "invoice.pdf", "--json", "--cache", tmp_path)
    miss = run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    hit = run(
        *arguments, env={"PYTHONPROFILEIMPORTTIME": "1", "DOCKER_HOST": f"unix://{tmp_path}/no"}
    )
    assert (hit.json["cached"], hit.json["text"]) == (True, miss.json["text"])
    assert " docker.api" in miss.err and " docker.api" not in hit.err


def test_layout_mode_and_image_are_in_the_key(standin, tmp_path):
    with Sandbox(cache=tmp_path) as sandbox:
        modes = (False, True, False, True)
        results = [sandbox.extract(standin(STAMPED), layout=layout) for layout in modes]
    assert [(r.pages[0].reader, r.cached) for r in results] == [
        *(("pymupdf", False), ("liteparse", False), ("pymupdf", True), ("liteparse", True))
    ]
    with closing(Cache(tmp_path, 1 << 20)) as cache:
        assert stored(cache, results[0].sha256) == []


def test_what_is_never_stored(standin, tmp_path):
    def kept():
        with closing(Cache(tmp_path, 1 << 20)) as cache:
            pages = cache.info()["pages"]
            cache.clear()
        return pages

    assert extract(standin(STAMPED), cache=tmp_path, password="secret").status == "ok"
    assert list(tmp_path.iterdir()) == []
    assert extract(standin("pages('a', segfault)"), cache=tmp_path, attempts=1).text == "a"
    assert kept() == 0
    assert extract(standin("pages('a', 'long' * 9)"), cache=tmp_path, max_text=9).truncated
    assert kept() == 1
    rescue = standin("pages('a', segfault if reader == 'pymupdf' else '', 'c')")
    assert extract(rescue, cache=tmp_path).text == "a\n\nc"
    hit = extract(rescue, cache=tmp_path, pages="3")
    assert (hit.cached, [notice.code for notice in hit.warnings], kept()) == (
        True,
        ["recovered"],
        2,
    )


def test_a_hit_is_cut_like_a_read(standin, tmp_path):
    document = standin("pages('one', 'two', 'three')")
    extract(document, cache=tmp_path)
    hit = extract(document, cache=tmp_path, max_text=6)
    assert hit == replace(extract(document, max_text=6), cached=True, attempts=(), engine=None)


def test_the_least_recently_used_is_evicted(tmp_path):
    with closing(Cache(tmp_path, 110_000)) as cache:
        for name in "abcd":
            cache.store((name, "image"), draft_of(text_of(name)))
            assert stored(cache, "a")
        cache.store(("larger than the cache", "image"), draft_of(*map(text_of, range(9))))
        assert [name for name in "abcd" if stored(cache, name)] == ["a", "c", "d"]
    assert (tmp_path / FILE_NAME).stat().st_size <= 110_000


def test_a_flood_of_warnings_evicts_nothing(tmp_path):
    flood = draft_of(*[""] * 100)
    for page in flood.pages.values():
        page.remarks = (("damaged", "\N{BOMB}" * 300),)
    with closing(Cache(tmp_path, 110_000)) as cache:
        cache.store(("a", "image"), draft_of(text_of("a")))
        cache.store(("flood", "image"), flood)
        assert stored(cache, "a") and not stored(cache, "flood")


@pytest.mark.parametrize("damage", ["file", "page"])
def test_damage_costs_a_warning_and_clear_mends_it(tmp_path, damage):
    arguments = ("extract", EXAMPLES / "invoice.pdf", "--cache", tmp_path)
    good = run(*arguments)
    assert run("cache", "info", "--json", "--cache", tmp_path).json["pages"] == 2
    if damage == "file":
        (tmp_path / FILE_NAME).write_bytes(b"damage" * 1000)
    else:
        with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db, db:
            db.execute("UPDATE pages SET text = substr(text, 1, 20) || x'00' || substr(text, 22)")
    done = run(*arguments)
    assert (done.code, done.out, done.err.count("\n")) == (0, good.out, 1)
    assert "cache clear" in done.err
    assert run("cache", "clear", "--cache", tmp_path).code == 0
    assert run("cache", "info", "--cache", tmp_path).out.startswith("documents: 0\npages: 0\n")


def test_writers_that_share_it_and_are_killed_leave_only_right_text(tmp_path, caplog):
    chance = random.Random(5)
    for round in range(5):
        command = [sys.executable, "-c", WRITER, tmp_path]
        writers = [
            subprocess.Popen(
                [*command, str(n * 10**6)], stdout=-1, stderr=-1, cwd=Path(__file__).parents[2]
            )
            for n in (2 * round + 1, 2 * round + 2)
        ]
        assert all(writer.stdout.readline() for writer in writers)
        time.sleep(chance.uniform(0, 0.2))
        for writer in writers:
            writer.send_signal(signal.SIGKILL)
        assert [writer.communicate()[1] for writer in writers] == [b"", b""]
        with closing(Cache(tmp_path, 400_000)) as cache, closing(sqlite3.connect(cache.path)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            names = [name for (name,) in db.execute("SELECT sha256 FROM documents")]
            assert names
            for name in names:
                assert stored(cache, name) == [text_of(name), text_of(-int(name))]
    assert caplog.records == []


def test_format_version_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript((Path(__file__).parent / "files/cache-1.sql").read_text("utf-8"))
    draft = Draft(ranges.ALL, 100)
    with closing(Cache(tmp_path, 1 << 20)) as cache:
        cache.load(("sha", "image"), draft, lambda: False)
    assert (draft.format, draft.page_count, draft.remarks) == ("xlsx", 1, [("damaged", "a part")])
    assert draft.pages == {
        1: PageText(1, "Größe", "xlsx_xml", "Übung", (("damaged", "a cell"),), False, True, True)
    }
