"""Text, Markdown and HTML, from a page's text and its checked marks. An output is one file."""

import importlib

from sandboxx.render.base import Renderer

ENDINGS = {"text": ".txt", "markdown": ".md", "html": ".html"}


def renderer(name: str) -> Renderer:
    made: Renderer = importlib.import_module(f"sandboxx.render.{name}").RENDERER
    return made
