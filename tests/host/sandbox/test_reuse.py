"""One sandbox for several documents."""

import json
import time

from generators import DOCUMENTS, ordinary
from sandboxx import Sandbox
from support.standins import SECRET, searcher


def test_a_reader_finds_nothing_of_the_previous_document(engine, standin):
    secret = SECRET * 20_000
    code = f"os.write(2, document.data[:9999]); pages(str(os.getpid()), {secret!r})"
    with Sandbox(reuse=5) as sandbox:
        sandbox.extract(standin("pages()"))
        began = time.time()
        first = sandbox.extract(standin(code), password=secret[:99])
        search = sandbox.extract(searcher(began))
    found, saw_files, other_processes, pid = json.loads(search.text)
    assert pid > int(first.text.split()[0])  # the same sandbox
    assert (found, saw_files, other_processes) == (["SEARCHER"], True, ["1"])  # it can find its own


def test_a_reader_cannot_alter_the_next_result(main_engine, standin):
    code = """
        import fcntl, threading
        fcntl.fcntl(1, fcntl.F_SETFL, os.O_APPEND)
        from sandboxx_guest.output import writer
        pages(str(os.getpid()))
        record(wire.END, outcome="ok", message="")
        writer.Output.add = lambda *_: None
        threading.Thread(target=lambda: (time.sleep(0.1), send(b"late"), hang())).start()
        os._exit(0)
    """
    with Sandbox(reuse=5) as sandbox:
        first = sandbox.extract(standin(code))
        noisy = "time.sleep(0.3); os.write(2, bytes(1 << 20)); pages(str(os.getpid()))"
        second = sandbox.extract(standin(noisy))
    assert (first.status, second.status, len(second.attempts)) == ("ok", "ok", 1)
    assert int(second.text) > int(first.text)


def test_a_sandbox_serves_n_documents_and_none_after_an_abnormal_end(main_engine, standin):
    birth = standin("pages(open('/proc/1/stat').read().split()[21])")  # of the supervisor
    with Sandbox(reuse=3, attempts=1, jobs=1) as sandbox:
        documents = [birth, birth, birth, birth, standin("os._exit(0)"), birth]
        a, b, c, d, _, e = (result.text for result in sandbox.extract_many(documents))
    assert int(a) == int(b) == int(c) < int(d) < int(e)


def test_ordinary_files_among_hostile_ones_get_their_own_text(main_engine):
    hostile = ["pdf-filter-chain.pdf", "pdf-font-bomb.pdf", "noise.docx", "ole-sector-loop.doc"]
    documents = []
    for n, name in enumerate(hostile, 2):
        documents += [DOCUMENTS[name](), ordinary.pdf(n), ordinary.docx(n), ordinary.pptx(n)]
    with Sandbox(reuse=200, memory="400m") as sandbox:
        mixed = list(sandbox.extract_many(documents))
    del documents[::4], mixed[::4]
    with Sandbox() as sandbox:
        alone = list(sandbox.extract_many(documents))
    assert [(r.status, r.text, r.pages, len(r.attempts)) for r in mixed] == [
        ("ok", r.text, r.pages, 1) for r in alone
    ]
