from unittest import mock

import pytest

import sandboxx
from sandboxx_guest.shared import formats


@pytest.fixture(scope="module")
def shared_sandbox():
    with sandboxx.Sandbox(reuse=1000) as sandbox:
        yield sandbox


@pytest.fixture
def read(shared_sandbox):
    """Reads in a real sandbox, and fails if a reader crashes, which is a bug of ours.

    With `reader`, the host knows no other for its formats. Other keywords go to `extract`.
    """

    def read(source, *, reader=None, **options):
        only = {n: {reader: all_[reader]} for n, all_ in formats.READERS.items() if reader in all_}
        with mock.patch.dict(formats.READERS, only):
            result = shared_sandbox.extract(source, **options)
        outcomes = [a.outcome for file in (result, *result.children) for a in file.attempts]
        assert "crash" not in outcomes, result
        return result

    return read
