from contextlib import closing

import typer

from sandboxx.cache.store import Cache
from sandboxx.cli import options, terminal
from sandboxx.config.settings import Settings
from sandboxx.model.errors import ConfigError
from sandboxx.model.units import show_size

group = typer.Typer(help="Look at the page cache, or empty it.")


def _open(settings: Settings) -> closing[Cache]:
    if not settings.cache:
        raise ConfigError("no cache is set; name its folder with --cache or SANDBOXX_CACHE")
    return closing(Cache(settings.cache, settings.cache_size))


@group.command(epilog="Example: sandboxx cache info --cache ~/.cache/pages")
@options.with_settings(*options.CACHE)
def info(settings: Settings, json: options.Json = False) -> None:
    """Count the documents, pages and bytes in the cache."""
    with _open(settings) as cache:
        counts = cache.info()
    if json:
        terminal.emit_json({"schema": 1, **counts, "max_bytes": settings.cache_size})
    else:
        terminal.emit(f"{name}: {counts[name]}\n" for name in ("documents", "pages"))
        terminal.emit([f"size: {show_size(counts['bytes'])} of {show_size(settings.cache_size)}\n"])


@group.command(epilog="Example: sandboxx cache clear --cache ~/.cache/pages")
@options.with_settings("cache")
def clear(settings: Settings) -> None:
    """Remove all text from the cache. This also mends a damaged one."""
    with _open(settings) as cache:
        cache.clear()
