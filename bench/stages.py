"""The steps of one `extract`, timed in a new process. Takes a file and an engine; prints JSON."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

seconds: dict[str, float] = {}


@contextmanager
def stage(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - began


with stage("import sandboxx and Typer"):
    from sandboxx import cli
    from sandboxx.config import settings
    from sandboxx.model.request import Request
    from sandboxx.pipeline.extractor import Extractor
    from sandboxx.sandbox import engines

    cli.build_app(("extract",))
with stage("import the engine's module"):
    __import__(f"{engines.__name__}.{sys.argv[2]}.engine")
extractor = Extractor(settings.load({"engine": sys.argv[2]}))
with stage("reach the engine, check the image"):
    extractor.pool.prepare()
with stage("start the sandbox and its supervisor"):
    (attempt,) = extractor.read(sys.argv[1], Request()).attempts
seconds["start the sandbox and its supervisor"] -= attempt.seconds
seconds["fork, confine, load the reader, read"] = attempt.seconds
with stage("remove the sandbox"):
    extractor.close()
print(json.dumps(seconds))
