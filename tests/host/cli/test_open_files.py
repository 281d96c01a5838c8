"""A low `ulimit -n`."""

import resource
from functools import partial

import pytest

from support import commands
from support.batches import fill, pdf


def limited(soft, hard):
    return {"preexec_fn": partial(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))}


@pytest.mark.parametrize("arguments", [["extract", "-"], ["doctor"], ["serve"]])
def test_too_few_for_one_sandbox_is_one_line(arguments):
    done = commands.run(*arguments, **limited(12, 12))
    assert (done.code, done.err.count("\n")) == (69, 1) and "ulimit -n" in done.err


@pytest.mark.parametrize(("soft", "hard", "jobs"), [(64, 64, 12), (12, 1024, 2)])
def test_a_batch_raises_the_limit_or_runs_fewer_jobs(tmp_path, soft, hard, jobs):
    fill(tmp_path, {str(n): pdf("Text") for n in range(jobs)})
    done = commands.run("batch", tmp_path, "--jobs", jobs, "--reuse", 50, **limited(soft, hard))
    assert (done.code, len(done.lines)) == (0, jobs)
    assert ("running 1 at a time, not 12" in done.err) == (hard == 64)
