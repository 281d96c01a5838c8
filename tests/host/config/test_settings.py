import pytest

from sandboxx import ConfigError, Options
from sandboxx.cli import options
from sandboxx.config.settings import Settings, load
from sandboxx.model import ranges, units


@pytest.mark.parametrize(
    ("typed", "size"),
    [("512m", 512 << 20), ("1GiB", 1 << 30), ("1.5 GB", 1_500_000_000), ("1048576", 1 << 20)],
)
def test_sizes_as_people_type_them(typed, size):
    assert units.size(typed) == size


def test_defaults_are_those_of_the_contract():
    found = Settings()
    assert (found.memory, found.cpus, found.pids, found.timeout) == (1 << 30, 1, 64, 60)
    assert (found.max_input, found.max_text, found.attempts) == (128 << 20, 128 << 20, 3)
    assert (found.layout_max_pages, found.layout_timeout, found.layout_memory) == (30, 60, 4 << 30)
    assert (found.engine, found.cache, found.reuse) == ("auto", None, 1)


def test_every_setting_is_a_flag_and_a_keyword():
    names = set(Settings.__dataclass_fields__)
    assert names == {*options.READING, *options.BULK} == set(Options.__annotations__) - {"config"}


def test_flag_beats_variable_beats_file(tmp_path, monkeypatch):
    config = tmp_path / "sandboxx.toml"
    config.write_bytes(b'\xef\xbb\xbfpids = 10\r\nattempts = 5\r\nmax-text = "1k"\r\n')
    monkeypatch.setenv("SANDBOXX_PIDS", "20")
    monkeypatch.setenv("SANDBOXX_ATTEMPTS", "6")
    found = load({"config": config, "pids": "30"})
    assert (found.pids, found.attempts, found.max_text) == (30, 6, 1024)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("memroy = 1", "memroy"),
        ("memory = -1", "memory"),
        ("memory = 512", "at least 32 MiB"),
        ("timeout = nan", "timeout"),
        ("pids = true", "pids"),
        ("attempts = 1.5", "attempts"),
        ("cache = [1]", "cache"),
        ("memory = 1 GiB", "not TOML"),
    ],
)
def test_nonsense_is_named(tmp_path, line, named):
    (tmp_path / "c.toml").write_text(line)
    with pytest.raises(ConfigError, match=named):
        load({"config": tmp_path / "c.toml"})


def test_a_wrong_variable_is_named(monkeypatch):
    monkeypatch.setenv("SANDBOXX_CPUS", "many")
    with pytest.raises(ConfigError, match="SANDBOXX_CPUS"):
        load({})


def test_ranges_are_sorted_and_merged():
    assert list(ranges.numbers(ranges.parse("8-, 2-3,3-4 ,6"), 9)) == [2, 3, 4, 6, 8, 9]


@pytest.mark.parametrize("text", ["", "0", "3-1", "-3", "1,,2", "a", "1-2-3", "9" * 20])
def test_bad_ranges(text):
    with pytest.raises(ConfigError, match="pages"):
        ranges.parse(text)
