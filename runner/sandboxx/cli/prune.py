from sandboxx.cli import options, terminal
from sandboxx.config.settings import Settings
from sandboxx.image import roots
from sandboxx.sandbox import engines
from sandboxx_guest.shared.text import one_line

EXAMPLES = ("sandboxx prune",)


@options.with_settings("engine", "image", "base", "tessdata")
def command(settings: Settings) -> None:
    """Remove the containers of runs that died, and outdated images.

    Live runs' containers stay, as do images in use and images that you tagged.
    """
    engine = engines.create(settings)
    removed = engine.remove_orphans() + engine.remove_outdated_images()
    removed += roots.remove_outdated(settings.image, settings.tessdata)
    terminal.emit([f"removed {one_line(name)}\n" for name in removed] or ["nothing to remove\n"])
