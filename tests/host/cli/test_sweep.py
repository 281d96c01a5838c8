import os
import re
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import pytest

from generators import DOCUMENTS
from support.commands import PROJECT, run

CORPUS = PROJECT / "hostile-corpus"


@pytest.fixture
def folder(standin, tmp_path):
    folder = tmp_path / "documents"
    (folder / "below").mkdir(parents=True)
    (folder / "below/good.pdf").write_bytes(standin("pages('text')"))
    (folder / os.fsdecode(b"[b]<&\x1b\xff.doc")).write_bytes(b"noise")
    return folder


def test_with_no_manifest_only_a_failure_is_a_miss(folder, standin, tmp_path):
    done = run("sweep", folder)
    assert done.code == 0
    assert done.out.split()[:6] == ["File", "Outcome", "Attempts", "Time", "Peak", "memory"]
    assert "[b]<& \\udcff.doc" in done.out and done.out.endswith("2 of 2 as expected\n")
    (folder / "crash.pdf").write_bytes(standin("segfault()"))
    done = run("sweep", folder, "--json", "--attempts", "2", "--junit", tmp_path / "junit.xml")
    missed = [
        (row["file"], row["outcome"], row["attempts"]) for row in done.json["files"] if row["miss"]
    ]
    assert (done.code, missed) == (1, [("crash.pdf", "crash", 2)])
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert [case.get("name") for case in suite if len(case)] == ["crash.pdf"]


@pytest.mark.parametrize(
    ("entry", "code", "words"),
    [
        ('["below/good.pdf"]\noutcomes = ["ok"]\ncontains = ["text"]', 0, "2 of 2"),
        ('["below/good.pdf"]\noutcomes = ["unsafe"]', 1, "expected unsafe, but it was read"),
        ('["below/good.pdf"]\noutcomes = ["ok"]\ncontains = ["more"]', 1, "lacks 'more'"),
        ('["absent.pdf"]\noutcomes = ["ok"]', 1, "it is missing"),
        ('["below/good.pdf"]\noutcomes = ["fine"]', 64, "outcome fine"),
        ('[good.pdf]\noutcomes = ["ok"]', 64, "quoted name"),
    ],
)
def test_a_manifest_sets_the_expectation(folder, entry, code, words):
    (folder / "manifest.toml").write_text(entry)
    done = run(
        "sweep", folder, "--manifest", folder / "manifest.toml", "--reuse", "2", "--jobs", "1"
    )
    assert done.code == code
    assert words in done.out + done.err


def test_an_empty_folder_does_not_pass(tmp_path):
    assert run("sweep", tmp_path).code == 66


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    subprocess.run([sys.executable, CORPUS / "generate.py", folder], check=True)
    return folder


def test_every_hostile_document_ends_as_the_manifest_says(main_engine, corpus, tmp_path):
    manifest = CORPUS / "manifest.toml"
    tables = re.split(r'(?m)^(?=\[")', manifest.read_text())[1:]
    misses = {}
    for ordinary, seconds in ((False, 15), (True, 60)):  # those that spin need not spin for long
        chosen = "".join(table for table in tables if table.startswith('["ordinary-') == ordinary)
        (folder := tmp_path / str(seconds)).mkdir()
        (folder / "manifest.toml").write_text(chosen)
        for name in tomllib.loads(chosen):
            os.link(corpus / name, folder / name)
        flags = ("--manifest", folder / "manifest.toml", "--json", "--timeout", seconds)
        done = run("sweep", folder, *flags, timeout=600)
        misses |= {row["file"]: row["miss"] for row in done.json["files"]}
        assert done.err == ""
    assert misses == dict.fromkeys(DOCUMENTS)
