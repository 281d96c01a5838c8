import json
import os
import random
import shutil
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
from sandboxx.cache.store import FILE_NAME, Cache, Entry
from sandboxx.files.spool import Spool
from sandboxx.model.content import PageText
from support.commands import EXAMPLES, PROJECT, run

STAMPED = "pages(*[lambda: f'{reader} {time.time_ns()}'] * 4)"  # tells a page read anew
WRITER = """
import sys
from pathlib import Path
from sandboxx.cache.store import Cache
from test_cache import store, text_of
cache = Cache(Path(sys.argv[1]), 400_000)
for n in range(int(sys.argv[2]), 10**9):
    store(cache, str(n), text_of(n), text_of(-n))
    print(n, flush=True)
"""


def text_of(seed):
    return random.Random(str(seed)).randbytes(20_000).hex()


def store(cache, name, *texts, remarks=()):
    with closing(Spool()) as spool:
        pages = [
            PageText(n, None, "pymupdf", len(text), (spool.keep(text.encode()),), remarks=remarks)
            for n, text in enumerate(texts, 1)
        ]
        cache.store((name, "image"), Entry("pdf", len(texts), False, ()), pages, spool)


def stored(cache, name):
    pages = {}
    with closing(Spool()) as spool:
        for entry in cache.entries((name, "image")):
            cache.load_pages(entry, range(1, entry.page_count + 1), pages, spool)
        return ["".join(spool.texts(page.text)) for page in pages.values()]


def test_a_hit_equals_a_read_and_an_overlap_reads_only_what_is_missing(standin, tmp_path):
    code = """
        out.warn("embedded_files", "of the document")
        for number in out.pages(4):
            with out.page(number, f"label {number}"):
                out.add([Paragraph(str(time.time_ns()))])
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


def test_active_content_on_any_page_outlives_ranges_and_retries(standin, tmp_path):
    code = """
        for number in out.pages(3):
            with out.page(number):
                number == 2 and out.active("dde", "on page 2")
                out.add([Paragraph("text")])
    """
    with Sandbox(cache=tmp_path) as sandbox:
        results = [sandbox.extract(standin(code), pages=pages) for pages in ("1", None, None)]
        dying = f"{code}            number == 3 and reader == 'pymupdf' and segfault()"
        results.append(sandbox.extract(standin(dying)))
    assert [(len(r.active), r.cached, len(r.attempts)) for r in results] == [
        *((0, False, 1), (1, False, 1), (1, True, 0), (1, False, 2))
    ]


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
    for stop in ("segfault", "lambda: (_ for _ in ()).throw(Refusal('corrupt', 'no'))"):
        rescue = standin(f"reader == 'pymupdf' and ({stop})()\npages('a', 'b')")
        result = extract(rescue, cache=tmp_path)
        assert (result.text, result.warnings[0].code, kept()) == ("a\n\nb", "recovered", 0)


def test_one_stored_page_serves_every_output(standin, tmp_path):
    code = """
        out.metadata(title="Tides")
        out.active("javascript", "on opening")
        for number in out.pages(1):
            with out.page(number):
                out.add([Paragraph([Link("é" * 300_000, "https://example.com/")], "heading", 2)])
    """
    with Sandbox(cache=tmp_path) as sandbox:
        sandbox.extract(standin(code))
        hit = sandbox.extract(standin(code), to="markdown")
        assert sandbox.extract(standin(code), formats="docx").reason == "unsupported"
    assert (hit.cached, hit.metadata, hit.active[0].kind) == (
        True,
        {"title": "Tides"},
        "javascript",
    )
    assert hit.text == f"## [{'é' * 300_000}](https://example.com/)"


def test_a_hit_is_cut_like_a_read(standin, tmp_path):
    document = standin("pages('one', 'two', 'three')")
    extract(document, cache=tmp_path)
    hit = extract(document, cache=tmp_path, max_text=6)
    assert hit == replace(extract(document, max_text=6), cached=True, attempts=(), engine=None)


def test_the_least_recently_used_is_evicted(tmp_path):
    with closing(Cache(tmp_path, 110_000)) as cache:
        for name in "abcd":
            store(cache, name, text_of(name))
            assert stored(cache, "a")
        store(cache, "larger than the cache", *map(text_of, range(9)))
        assert [name for name in "abcd" if stored(cache, name)] == ["a", "c", "d"]
    assert (tmp_path / FILE_NAME).stat().st_size <= 110_000


def test_a_flood_of_warnings_evicts_nothing(tmp_path):
    with closing(Cache(tmp_path, 110_000)) as cache:
        store(cache, "a", text_of("a"))
        store(cache, "flood", *[""] * 100, remarks=(("damaged", "\N{BOMB}" * 300),))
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
                [*command, str(n * 10**6)],
                stdout=-1,
                stderr=-1,
                cwd=Path(__file__).parent,
                env=os.environ | {"PYTHONPATH": str(PROJECT / "tests")},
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


def test_a_cache_of_the_first_release_opens_whole(tmp_path):
    """That release wrote it for the files of examples/, and printed the results beside it."""
    files = Path(__file__).parent / "files"
    shutil.copy(files / "version-1.sqlite3", tmp_path / FILE_NAME)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        (image,) = db.execute("SELECT DISTINCT image FROM documents").fetchone()
    printed = [json.loads(line) for line in (files / "version-1.jsonl").read_bytes().splitlines()]
    with Sandbox(cache=tmp_path, image=image) as sandbox:
        for old in printed:
            new = sandbox.extract(PROJECT / old["file"]).to_dict()
            assert new["cached"] and old["text"]
            for key in ("text", "pages", "warnings", "format", "page_count"):
                assert new[key] == old[key]
    assert (
        run("cache", "info", "--json", "--cache", tmp_path).json["documents"] == len(printed) == 5
    )
