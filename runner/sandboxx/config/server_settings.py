"""The settings that only the server has."""

from dataclasses import dataclass
from pathlib import Path

from sandboxx.config.settings import DAY, MIB, Settings, parse_name, parse_path, setting
from sandboxx.model import units


@dataclass(frozen=True, kw_only=True)
class ServerSettings(Settings):
    """Other commands pass over these in a file that they share with the server."""

    host: str = setting("127.0.0.1", parse_name)
    port: int = setting(9998, units.count, 0, 65535)
    token_file: Path | None = setting(None, parse_path)
    allow_anonymous: bool = setting(False, units.switch)
    allow_layout: bool = setting(False, units.switch)
    queue: int = setting(1000, units.count, 0, 1 << 20)
    spool: int = setting(2048 * MIB, units.size, 1, 1 << 50)
    client_timeout: float = setting(20.0, units.seconds, 0.001, DAY)
