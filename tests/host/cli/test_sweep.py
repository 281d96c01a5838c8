import os
import re
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import pytest

from sandboxx.model.errors import ConfigError
from sandboxx.sweep.manifest import parse_findings
from support.batches import JUNK, fill, pdf, zipped
from support.commands import PROJECT, run

CORPUS = PROJECT / "hostile-corpus"


@pytest.fixture
def folder(standin, tmp_path):
    folder = tmp_path / "documents"
    (folder / "below").mkdir(parents=True)
    (folder / "below/good.pdf").write_bytes(standin("pages('text')"))
    (folder / os.fsdecode(b"[b]<&\x1b\xff.doc")).write_bytes(JUNK)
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


def test_children_are_counted_and_a_failed_one_is_a_miss(tmp_path, standin):
    files = {"fine.zip": {"a": pdf("A"), "b": JUNK}, "bad.zip": {"c": standin("segfault()")}}
    fill(tmp_path, {name: zipped(children) for name, children in files.items()})
    done = run("sweep", tmp_path, "--json", "--attempts", 1, "--reuse", 9)
    bad, fine = done.json["files"]
    counts = "children", "unread_children", "failed_children"
    assert [[row[key] for key in counts] for row in (bad, fine)] == [[1, 1, 1], [2, 1, 0]]
    assert (done.code, fine["miss"]) == (1, None) and "its child c ended as crash" in bad["miss"]
    (tmp_path / "bad.zip").unlink()
    assert "ok, truncated" in run("sweep", tmp_path, "--max-children", 1).out


def test_fail_on_refuses_active_content_and_warnings_at_any_depth(tmp_path, standin):
    def having(call):
        return standin(f"out.{call}; pages('text')")

    files = {
        "hidden": having("warn('hidden_text', 'white')"),
        "launch": having("active('launch', 'calc')"),
        "nested": zipped({"a.pdf": having("active('macro', 'vba')")}),
    }
    flags = "--fail-on", "Macro, javascript", "--fail-on", "hidden_text", "--reuse", 9
    done = run("sweep", fill(tmp_path, files), "--json", *flags)
    assert (done.code, [row["miss"] for row in done.json["files"]]) == (
        1,
        ["it has the warning hidden_text: white", None, "its child a.pdf has macro: vba"],
    )


@pytest.mark.parametrize("listed", ["macros", ""])
def test_a_mistyped_gate_does_not_pass(listed):
    with pytest.raises(ConfigError, match="expected some of macro,javascript"):
        parse_findings([listed])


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
    if main_engine == "docker":  # `just sweep --engine docker` takes them all
        tables = tables[::4]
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
    assert misses == dict.fromkeys(tomllib.loads("".join(tables)))
