from contextlib import closing
from dataclasses import replace
from typing import Annotated

import typer

from sandboxx.cli import options, terminal
from sandboxx.config.settings import Settings
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import ConfigError
from sandboxx.sandbox import engines

group = typer.Typer(help="Build the sandbox image ahead of its first use.")


@group.command(epilog="Example: sandboxx image build --base python:3.13-slim --tag sandboxx:prod")
@options.with_settings("engine", "base", "tessdata")
def build(
    settings: Settings,
    tag: Annotated[str | None, typer.Option(metavar="NAME", help="Also give it this name.")] = None,
) -> None:
    """Build the image unless it is up to date, and print the name that --image takes."""
    if tag and settings.engine == "auto":
        settings = replace(settings, engine="docker")
    if tag and engines.name_of(settings) != "docker":
        raise ConfigError("--tag names a Docker image, and the engine is bubblewrap; leave it out")
    with closing(engines.create(replace(settings, image=None, build=True))) as engine:
        engine.prepare(Deadline())
        if tag:
            from sandboxx.sandbox.engines.docker.engine import DockerEngine

            assert isinstance(engine, DockerEngine)
            engine.tag(tag)
        terminal.emit([f"{tag or engine.image()}\n"])
