"""What `scripts/test-vm` tries on the engine that the environment names.

`cases.py SET-UP [CASE...]` prints a line for each case. `cases.py build` makes the images' roots.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from sandboxx import Sandbox, extract
from sandboxx.config.settings import load
from sandboxx.doctor.checks import examine
from sandboxx.image import roots
from sandboxx.model.deadline import Deadline
from sandboxx.sandbox.engines.docker import build as docker_build
from sandboxx.sandbox.engines.docker.daemon import Daemon
from support import standins

EXAMPLES = Path(__file__).parents[2] / "examples"
STANDIN_ROOT = roots.home() / "root-standin"
BOMB = """
import threading
threading.stack_size(1 << 16)
forks = threads = 0
for _ in range(500):
    try:
        os.fork() or os._exit(0)
        forks += 1
    except OSError:
        pass
    try:
        threading.Thread(target=hang, daemon=True).start()
        threads += 1
    except RuntimeError:
        pass
pages(f"{forks} processes and {threads} threads")
"""


def build():
    shutil.rmtree(STANDIN_ROOT, ignore_errors=True)
    with standins.derived_root(standins.reader_files()) as root:
        roots.remove_outdated(None, None)
        shutil.copytree(root, STANDIN_ROOT, copy_function=os.link)


def misbehave(code, **options):
    image = str(STANDIN_ROOT)
    if os.environ.get("SANDBOXX_ENGINE") == "docker":
        image = docker_build.from_root(Daemon(), STANDIN_ROOT, Deadline())
    return extract(standins.standin(code), image=image, attempts=1, **options)


def doctor():
    findings = list(examine(load({})))
    assert all(finding.ok for finding in findings), [f for f in findings if not f.ok]
    return findings[0].detail


def read():
    with Sandbox(jobs=1) as sandbox:
        for name in ("invoice.pdf", "letter.docx", "budget.xlsx", "slides.pptx", "notes.odt"):
            result = sandbox.extract(EXAMPLES / name)
            assert result.status == "ok" and result.text and len(result.attempts) == 1, result
    return "five formats, each at the first attempt"


def oom():
    result = misbehave("eat()", memory="128m")
    assert result.reason == "oom", result
    return result.message


def timeout():
    result = misbehave("while True: pass", timeout=1)
    assert result.reason == "timeout", result
    return result.message


def fork_bomb():
    result = misbehave(BOMB, pids=32)
    counts = re.fullmatch(r"0 processes and (\d+) threads\s*", result.text)
    assert counts and 0 < int(counts[1]) < 32, (result.text, result.message)
    return f"under a limit of 32 it got {result.text.strip()}"


def unconfined():
    assert Daemon().has_security_option("name=seccomp,profile=unconfined")
    return doctor()


def alone():
    """The command gets its limits where it has a cgroup to itself, as in a container."""
    scope = ["systemd-run", "--scope", "--quiet", "--property=Delegate=yes"]
    command = [*scope, sys.executable, "-m", "sandboxx", "extract", EXAMPLES / "notes.odt"]
    # Without systemd-run on its path it can ask for no other scope.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        os.symlink(shutil.which("bwrap"), f"{folder}/bwrap")
        command[4:4] = ["env", f"PATH={folder}"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return "in a delegated cgroup, it did not fall back on rlimits"


def advice():
    """The doctor refuses a daemon that cannot limit CPU, and its command is run as it stands."""
    failed = [finding for finding in examine(load({})) if not finding.ok]
    assert failed and "Delegate=" in failed[0].fix, failed
    assert extract(EXAMPLES / "notes.odt").reason == "engine"
    subprocess.run(failed[0].fix.split("`")[1], shell=True, check=True)
    return f"with no cpu controller: {failed[0].detail}"


def main(setup, *names):
    passed = True
    for name in names or ("doctor", "read", "oom", "timeout", "fork_bomb"):
        try:
            verdict, detail = "ok", globals()[name]()
        except Exception as error:
            traceback.print_exc()
            verdict, detail, passed = "FAIL", repr(error), False
        print(f"result: {setup:21}{name:12}{verdict:6}{detail[:600]}", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(build() if sys.argv[1] == "build" else main(*sys.argv[1:]))
