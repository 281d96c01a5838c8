"""Plain text, as the reader's writer made it."""

from collections.abc import Iterator

from sandboxx.render.base import PageSource, Renderer


class Text(Renderer):
    after_name = "\n"

    def page(self, page: PageSource) -> Iterator[str]:
        left = page.length
        for piece in page.text:
            yield piece[:left]
            if (left := left - len(piece)) <= 0:
                return

    def name_line(self, name: str) -> str:
        return name


RENDERER = Text()
