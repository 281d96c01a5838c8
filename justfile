set positional-arguments

# List the recipes.
help:
    @just --list

# Run the tests. Arguments go to pytest.
test *arguments:
    scripts/test "$@"

# Deploy the server with Compose on a private daemon, and send it the whole corpus; takes root.
test-deploy *arguments:
    SANDBOXX_TEST_WHOLE_CORPUS=1 scripts/test tests/deploy "$@"

# Run all that CI runs.
ci:
    .ci/run

# Generate the hostile corpus, and check how each of its documents ends.
sweep *arguments:
    scripts/setup
    .venv/bin/python hostile-corpus/generate.py hostile-corpus/generated
    scripts/run sweep hostile-corpus/generated --manifest hostile-corpus/manifest.toml "$@"

# Measure speed and memory against the targets. See `just bench --help`.
bench *arguments:
    scripts/setup requirements-dev.txt
    scripts/setup requirements-bench.txt
    scripts/apt-install bubblewrap:bwrap poppler-utils:pdftotext tesseract-ocr:tesseract
    scripts/install-ocr-data
    .venv/bin/python bench/run.py "$@"

# Send a server 500 uploads from 32 clients, a tenth of them hostile.
load *arguments:
    scripts/setup requirements-dev.txt
    .venv/bin/python bench/load.py "$@"

# Try the engines on cgroup v2, in a virtual machine; takes root. See scripts/test-vm.
test-vm *setups:
    scripts/test-vm "$@"

# Run each fuzz target for this many seconds, and stop at the first finding.
fuzz seconds="600":
    #!/usr/bin/env bash
    set -euo pipefail
    scripts/setup requirements-dev.txt
    scripts/setup requirements-bench.txt
    for target in $(grep -l '^if __name__ == "__main__"' fuzz/*.py); do
      echo "fuzzing $target" >&2
      .venv/bin/python "$target" "-max_total_time=$1"
    done

# Kill batches at random moments, resume them, and check that nothing is lost.
kill-batches *arguments:
    scripts/setup requirements-dev.txt
    .venv/bin/python scripts/kill-batches "$@"

# Look up both locks' advisories; needs the internet. Give a reason beside any --ignore-vuln.
audit:
    scripts/setup requirements-dev.txt
    .venv/bin/pip-audit --strict --disable-pip --requirement requirements.txt
    .venv/bin/pip-audit --strict --disable-pip --requirement image/requirements.txt

# Rewrite the hash-locked requirements files; needs uv.
lock *arguments:
    scripts/lock "$@"
