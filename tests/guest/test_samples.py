"""The template's samples are only of use while they reach their readers."""

import pytest

from sandboxx_guest.runtime import samples


@pytest.mark.parametrize("name", ["pdf", "docx", "eml", "html", "txt"])
def test_a_sample_is_read_as_its_format(read, name):
    result = read(samples.of_format(name))
    assert (result.format, len(result.attempts)) == (name, 1) and "12 words" in result.text
