"""Write the corpus, or the named documents of it, into a directory."""

import argparse
from pathlib import Path

from generators import DOCUMENTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", metavar="DIR", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*", default=list(DOCUMENTS))
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in DOCUMENTS:
            parser.error(f"no document is called {name!r}; manifest.toml lists them")
    try:
        arguments.directory.mkdir(parents=True, exist_ok=True)
        for name in arguments.names:
            (arguments.directory / name).write_bytes(DOCUMENTS[name]())
    except OSError as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
