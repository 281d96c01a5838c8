import os
from contextlib import ExitStack, contextmanager

import pytest

from support import standins


@pytest.fixture
def variant_image(monkeypatch):
    """Selects the stand-in image with code appended to guest modules."""

    @contextmanager
    def select(append):
        files = standins.reader_files()
        for name, code in append.items():
            path = f"{standins.GUEST}/{name}"
            files[path] = f"{(standins.real_root() / path).read_text()}\n{code}"
        with ExitStack() as stack:
            image = stack.enter_context(standins.derived_root(files))
            if os.environ["SANDBOXX_ENGINE"] == "docker":
                image = stack.enter_context(standins.imported(image))
            monkeypatch.setenv("SANDBOXX_IMAGE", str(image))
            yield

    return select
