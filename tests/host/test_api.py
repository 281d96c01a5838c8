import dataclasses
import io
import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sandboxx
from generators import ordinary
from sandboxx import Sandbox
from sandboxx.files.source import open_input
from sandboxx.model.errors import InputError
from support.commands import EXAMPLES, sandboxes, wait_until

NOTES = EXAMPLES / "notes.odt"


def test_the_public_names():
    assert sorted(sandboxx.__all__) == [
        *("Active", "AsyncSandbox", "Attempt", "Child", "ConfigError", "Notice", "Options"),
        *("Page", "Result", "Sandbox", "__version__", "extract"),
    ]
    assert Path(sandboxx.__file__).with_name("py.typed").exists()


def test_every_kind_of_source_gives_the_same_frozen_result():
    with Sandbox(reuse=9) as sandbox, open(NOTES, "rb") as file:
        sources = [NOTES, str(NOTES), NOTES.read_bytes(), io.BytesIO(NOTES.read_bytes()), file]
        results = list(sandbox.extract_many(sources))
    assert len({(result.status, result.sha256, result.text) for result in results}) == 1
    assert [result.file for result in results] == [str(NOTES)] * 2 + [None] * 2 + [str(NOTES)]
    with pytest.raises(dataclasses.FrozenInstanceError):
        results[0].text = ""


def test_only_a_wrong_call_raises():
    assert sandboxx.extract(bytes(range(32))).status == "unreadable"
    assert sandboxx.extract("no such file").reason == "input"
    with pytest.raises(sandboxx.ConfigError, match="memroy"):
        sandboxx.extract(NOTES, memroy=1)
    with pytest.raises(TypeError, match="binary"):
        sandboxx.extract(io.StringIO())


def test_every_example_reads_the_same_on_every_engine(engine, engines_at_hand, request):
    examples = sorted(path for path in EXAMPLES.iterdir() if path.suffix != ".md")
    with Sandbox(reuse=9, jobs=1) as sandbox:
        results = list(sandbox.extract_many(examples))
        results.append(sandbox.extract(EXAMPLES / "invoice.pdf", layout=True))
    assert [result.format for result in results[:-1]] == [path.suffix[1:] for path in examples]
    assert results[-1].pages[0].reader == "liteparse"
    texts = [(result.text, result.pages, result.warnings) for result in results]
    assert all(result.text for result in results)
    assert texts == vars(engines_at_hand).setdefault("example_texts", texts)


def test_threads_each_get_their_own_text(main_engine):
    with Sandbox(reuse=4) as sandbox, ThreadPoolExecutor(4) as threads:
        results = threads.map(sandbox.extract, map(ordinary.pdf, range(1, 13)))
        assert [result.page_count for result in results] == list(range(1, 13))


def test_extract_many_is_lazy_and_can_be_left(main_engine, standin):
    taken = itertools.count()
    endless = (standin(f"pages('{n}')" if n < 2 else "hang()") for n in taken)
    with Sandbox(jobs=2) as sandbox:
        results = sandbox.extract_many(endless)
        assert [next(results).text, next(results).text] == ["0", "1"]
        results.close()
    assert next(taken) <= 5


def test_unordered_results_do_not_wait_for_a_slow_one(standin):
    with Sandbox(jobs=2) as sandbox:
        results = sandbox.extract_many([standin("hang()"), standin("pages('b')")], ordered=False)
        assert next(results).text == "b"


def test_closing_stops_another_threads_document(main_engine, standin):
    before = sandboxes()
    with ThreadPoolExecutor(1) as thread:
        with Sandbox() as sandbox:
            call = thread.submit(sandbox.extract, standin("hang()"))
            wait_until(lambda: sandboxes() - before)
        with pytest.raises(RuntimeError, match="closed"):
            call.result(10)


def test_a_file_that_changes_is_never_sent_whole(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"a" * (1 << 20))
    sent = []
    with open_input(path, 1 << 30) as payload, pytest.raises(InputError, match="changed"):
        path.write_bytes(b"b" + b"a" * ((1 << 20) - 1))
        sent.extend(payload)
    assert sum(map(len, sent)) < payload.size


def test_many_documents_leak_no_sandbox_descriptor_or_thread(main_engine, standin):
    def held():
        return len(os.listdir("/proc/self/fd")), threading.active_count()

    count = 300 if main_engine == "bubblewrap" else 50
    codes = ["segfault()" if n % 25 == 0 else f"pages('{n}')" for n in range(count)]
    before = held()
    with Sandbox(attempts=1) as sandbox:
        texts = [result.text for result in sandbox.extract_many(map(standin, codes))]
        assert held()[0] <= before[0] + 20
    assert texts == ["" if n % 25 == 0 else str(n) for n in range(count)]
    assert all(now <= then for now, then in zip(held(), before, strict=True))
