"""The modes of text files, and the end of a file of lines."""

import os
import stat

import pytest

from sandboxx.files.access import Access, access_of
from sandboxx.files.atomic import write_atomically
from sandboxx.files.line_file import LineFile

WHOLE = b'{"schema": 1, "text": "a"}'


@pytest.fixture
def umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


@pytest.mark.parametrize(
    ("source", "same_group", "before", "after"),
    [
        (0o777, True, None, 0o664),
        (0o640, True, None, 0o640),
        (0o640, False, None, 0o600),
        (0o604, False, None, 0o600),
        (0o664, False, None, 0o644),
        (0o600, True, 0o644, 0o600),
        (0o644, True, 0o600, 0o600),
    ],
)
def test_a_text_is_never_open_to_more_than_its_source(
    tmp_path, umask, source, same_group, before, after
):
    document, text = tmp_path / "document", tmp_path / "text"
    document.touch()
    document.chmod(source)
    if before:
        text.touch(before)
    access = access_of(str(document))

    def pieces():
        (temporary,) = tmp_path.glob("*.tmp")
        assert stat.S_IMODE(temporary.stat().st_mode) == after
        yield "secret"

    write_atomically(text, pieces(), Access(access.mode, access.group + (not same_group)))
    assert stat.S_IMODE(text.stat().st_mode) == after


@pytest.mark.parametrize("mode", ["ab", "r+b"])
@pytest.mark.parametrize(
    ("end", "mended"),
    [
        (b"", b""),
        (b'{"sch', b""),
        (b'{"schema": 1, "pages": [{"number": 1}', b""),
        (WHOLE, WHOLE + b"\n"),  # as an editor saves it
        (b"somebody's note", b"somebody's note\n"),
    ],
)
def test_only_half_a_line_of_ours_is_cut_off(tmp_path, mode, end, mended):
    (path := tmp_path / "lines").write_bytes(WHOLE + b"\n" + end)
    with open(path, mode, buffering=0) as file:
        file.seek(0, os.SEEK_END)
        with LineFile(file.fileno()).line():
            file.write(b"next\n")
    assert path.read_bytes() == WHOLE + b"\n" + mended + b"next\n"
