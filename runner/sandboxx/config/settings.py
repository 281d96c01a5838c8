"""Settings, from keywords or flags, SANDBOXX_* variables and a TOML file, in that order."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, TypedDict

from sandboxx.model import units
from sandboxx.model.errors import ConfigError
from sandboxx_guest.shared.formats import READERS

ENGINES = ("auto", "docker", "bubblewrap")
OUTPUTS = ("text", "markdown", "html")
OCR_MODES = ("auto", "always", "never")
MIB = 1 << 20
DAY = 86_400


class ReadOptions(TypedDict, total=False):
    """The options that may also differ from one call of a `Sandbox` to the next."""

    to: Literal["text", "markdown", "html"]
    formats: str | Iterable[str]
    depth: int
    max_children: int
    max_unpacked: int | str
    max_text: int | str
    deadline: float | str
    ocr: Literal["auto", "always", "never"]
    ocr_language: str


class Options(ReadOptions, total=False):
    """The keyword options of `extract` and `Sandbox`. Sizes and times may be strings: "512m"."""

    config: str | os.PathLike[str]
    engine: Literal["auto", "docker", "bubblewrap"]
    runtime: str
    image: str
    base: str
    build: bool
    memory: int | str
    cpus: float
    pids: int
    timeout: float | str
    attempts: int
    max_input: int | str
    tessdata: str | os.PathLike[str]
    layout_max_pages: int
    layout_timeout: float | str
    layout_memory: int | str
    cache: str | os.PathLike[str]
    cache_size: int | str
    metrics_file: str | os.PathLike[str]
    jobs: int
    reuse: int


def _one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if value not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}")
        return str(value)

    return parse


def _formats(value: object) -> tuple[str, ...]:
    listed = value.split(",") if isinstance(value, str) else value
    names = (
        {str(name).strip().lower() for name in listed} if isinstance(listed, Iterable) else set()
    )
    if names == {"all"}:
        return tuple(READERS)
    if not (names := names - {""}) or names - READERS.keys():
        raise ValueError(f"expected all, or some of {','.join(READERS)}")
    return tuple(name for name in READERS if name in names)


def _languages(value: object) -> str:
    if not re.fullmatch(r"\w{1,40}(\+\w{1,40}){0,7}", str(value), re.ASCII):
        raise ValueError("expected Tesseract's names, such as deu+eng")
    return str(value)


def parse_name(value: object) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in str(value):
        raise ValueError("expected a name")
    return str(os.fspath(value))


def parse_path(value: object) -> Path:
    return Path(os.path.expanduser(parse_name(value)))


def setting(
    default: object, parse: Callable[[object], Any], least: float = 0, most: float = 0
) -> Any:
    return field(default=default, metadata={"parse": parse, "least": least, "most": most})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is also a flag, a variable, a key of the file and a keyword of the library."""

    engine: str = setting("auto", _one_of(ENGINES))
    runtime: str | None = setting(None, parse_name)
    image: str | None = setting(None, parse_name)
    base: str | None = setting(None, parse_name)
    build: bool = setting(True, units.switch)
    memory: int = setting(1024 * MIB, units.size, 32 * MIB, 1 << 50)
    cpus: float = setting(1.0, units.number, 0.01, 4096)
    pids: int = setting(64, units.count, 8, 1 << 20)
    timeout: float = setting(60.0, units.seconds, 0.001, DAY)
    attempts: int = setting(3, units.count, 1, 100)
    max_input: int = setting(128 * MIB, units.size, 1, 1 << 50)
    max_text: int = setting(128 * MIB, units.size, 1, 1 << 50)
    to: str = setting("text", _one_of(OUTPUTS))
    formats: tuple[str, ...] = setting(tuple(READERS), _formats)
    depth: int = setting(8, units.count, 0, 64)
    max_children: int = setting(100_000, units.count, 0, 1 << 30)
    max_unpacked: int = setting(2048 * MIB, units.size, 1, 1 << 50)
    deadline: float = setting(3600.0, units.seconds, 0.001, 30 * DAY)
    ocr: str = setting("auto", _one_of(OCR_MODES))
    ocr_language: str | None = setting(None, _languages)
    tessdata: Path | None = setting(None, parse_path)
    layout_max_pages: int = setting(30, units.count, 1, 1 << 30)
    layout_timeout: float = setting(60.0, units.seconds, 0.001, DAY)
    layout_memory: int = setting(4096 * MIB, units.size, 32 * MIB, 1 << 50)
    cache: Path | None = setting(None, parse_path)
    cache_size: int = setting(1024 * MIB, units.size, 1, 1 << 50)
    metrics_file: Path | None = setting(None, parse_path)
    jobs: int | None = setting(None, units.count, 1, 1024)
    reuse: int = setting(1, units.count, 1, 1 << 30)


def _parse(name: str, value: object, where: str, kind: type[Settings] = Settings) -> object:
    known = kind.__dataclass_fields__
    if name not in known:
        raise ConfigError(f"{where} is no setting; the settings are {', '.join(known)}")
    parse, least, most = known[name].metadata.values()
    try:
        parsed = parse(value)
        if most and not least <= parsed <= most:
            show = units.show_size if parse is units.size else str
            bound = f"least {show(least)}" if parsed < least else f"most {show(most)}"
            raise ValueError(f"expected at {bound}")
    except ValueError as error:
        raise ConfigError(f"{where} cannot be {str(value)[:60]!r}: {error}") from None
    return parsed


def _from_file(path: Path) -> dict[str, object]:
    import tomllib

    from sandboxx.config.server_settings import ServerSettings

    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"config file {path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(f"config file {path} is not TOML in UTF-8: {error}") from None
    names = {key: key.replace("-", "_") for key in table}
    return {
        name: _parse(name, table[key], f"{key} in {path}", ServerSettings)
        for key, name in names.items()
    }


def load(
    given: Mapping[str, object],
    *,
    defaults: Mapping[str, object] | None = None,
    spell: Callable[[str], str] = str,
    kind: type[Settings] = Settings,
) -> Settings:
    """Settle every setting. None counts as not given; `spell` names an option in a message."""
    values: dict[str, Any] = {n: _parse(n, v, n, kind) for n, v in (defaults or {}).items()}
    if config := given.get("config") or os.environ.get("SANDBOXX_CONFIG"):
        values |= _from_file(parse_path(config))
    own = [item.name for item in fields(kind)]
    for name in own:
        variable = f"SANDBOXX_{name.upper()}"
        # Kubernetes sets SANDBOXX_PORT to the address of a service of our name.
        if os.environ.get(variable, "").startswith("tcp://") and name == "port":
            continue
        if os.environ.get(variable) and given.get(name) is None:
            values[name] = _parse(name, os.environ[variable], variable, kind)
    for name, value in given.items():
        if value is not None and name != "config":
            values[name] = _parse(name, value, spell(name), kind)
    return kind(**{name: values[name] for name in own if name in values})


def for_one_call(settings: Settings, given: Mapping[str, object]) -> Settings:
    if unknown := given.keys() - ReadOptions.__annotations__.keys():
        raise ConfigError(f"{min(unknown)} cannot be set for one call; give it to Sandbox()")
    changes: dict[str, Any] = {n: _parse(n, v, n) for n, v in given.items() if v is not None}
    return replace(settings, **changes) if changes else settings
