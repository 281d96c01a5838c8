"""The manual names what the program has, and nothing else."""

import re
import shutil
import subprocess
import sys

import pytest
import typer

from sandboxx.cli import build_app
from sandboxx.config.settings import Settings, load
from support.commands import EXAMPLES, PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
OF_OTHER_PROGRAMS = {"--system", "--groups", "--upgrade", "--documents", "--chart", "--rounds"} | {
    "--large",
    "--pdfs",
}


def commands(group):
    for command in getattr(group, "commands", {}).values():
        yield from (command, *commands(command))


def test_the_flags_in_the_docs_are_the_flags_of_the_commands():
    root = typer.main.get_command(build_app())
    options = [
        [name for name in parameter.opts + parameter.secondary_opts if name[0] == "-"]
        for command in (root, *commands(root))
        for parameter in command.params
    ]
    text = "".join(page.read_text() for page in PAGES)
    named = set(re.findall(r"(?<![\w-])--?[a-z0][a-z-]*", text))
    missing = {names[0] for names in options if names and not named & set(names)}
    assert missing <= {"--show-completion"}
    known = OF_OTHER_PROGRAMS.union(*options, ["--help"])
    assert {name for name in named if name.startswith("--")} - known == set()


def test_the_table_of_settings_gives_the_defaults():
    text = (PROJECT / "docs/extract.md").read_text()
    rows = re.findall(r"^\| `--([a-z-]+)` \| (?:`(.+?)` )?\|", text, re.MULTILINE)
    given = {flag.replace("-", "_"): default or None for flag, default in rows}
    assert set(given) == set(Settings.__dataclass_fields__)
    assert load(given) == Settings()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.is_file(), path
        headings = re.findall(r"^#+ (.*)", target.read_text() if anchor else "", re.MULTILINE)
        assert anchor in [
            "",
            *(re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings),
        ], path


def test_the_tests_that_security_cites_exist():
    cited = set(re.findall(r"`(test_\w+)`", (PROJECT / "docs/security.md").read_text()))
    source = "".join(path.read_text() for path in PROJECT.glob("tests/**/test_*.py"))
    assert cited and cited <= set(re.findall(r"^def (test_\w+)", source, re.MULTILINE))


def test_the_library_example_runs(tmp_path):
    shutil.copy(EXAMPLES / "invoice.pdf", tmp_path / "report.pdf")
    shutil.copy(EXAMPLES / "letter.docx", tmp_path)
    code = re.search("```python\n(.*?)```", (PROJECT / "docs/library.md").read_text(), re.DOTALL)[1]
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.startswith("1 Rechnung") and re.search(r"letter.docx [1-9]\d*\n\Z", printed)
