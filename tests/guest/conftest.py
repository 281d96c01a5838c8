from unittest import mock

import pytest

import sandboxx
from sandboxx.sandbox.session import Conversation
from sandboxx_guest.shared import formats

READERS = {name for readers in formats.READERS.values() for name in readers}


@pytest.fixture(scope="module")
def shared_sandbox():
    with sandboxx.Sandbox(reuse=1000) as sandbox:
        yield sandbox


@pytest.fixture
def read(shared_sandbox):
    """Reads in a real sandbox. `reader` tells it that all other readers have given up."""
    run = Conversation.run

    def read(source, *, reader=None, max_text=None, **request):
        def forced(conversation, options, *rest):
            return run(conversation, options | {"gave_up": list(READERS - {reader})}, *rest)

        with mock.patch.object(Conversation, "run", forced if reader else run):
            if max_text is None:
                return shared_sandbox.extract(source, **request)
            return sandboxx.extract(source, max_text=max_text, **request)

    return read
