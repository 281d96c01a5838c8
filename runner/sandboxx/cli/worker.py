import signal
from contextlib import suppress
from typing import Annotated

import typer

from sandboxx import queue
from sandboxx.cli import options
from sandboxx.config.settings import Settings
from sandboxx.files.open_limit import with_jobs_that_fit
from sandboxx.model.errors import Cancelled
from sandboxx.pipeline.extractor import Extractor
from sandboxx.queue.root import Root

EXAMPLES = (
    "sandboxx worker --broker redis://queue.example:6379/0 --root /mnt/documents",
    "sandboxx worker --root /mnt/documents --jobs 8 --timeout 2m  # with SANDBOXX_BROKER set",
)


@options.with_settings(*(name for name in options.READING if name != "to"), *options.BULK)
def command(
    settings: Settings,
    broker: Annotated[
        str,
        typer.Option(metavar="URL", envvar="SANDBOXX_BROKER", help="Redis or RabbitMQ."),
    ],
    root: Annotated[
        str, typer.Option(metavar="DIR", help="Read only below this folder of shared storage.")
    ],
    allow_layout: Annotated[
        bool,
        typer.Option("--allow-layout", help="Let a batch ask for --layout, with its memory."),
    ] = False,
    password_file: options.PasswordFile = None,
) -> int:
    """Read documents for `sandboxx batch --broker`, within this worker's own limits.

    SIGTERM lets running jobs finish. Ctrl-C, or a second signal, hands them back.
    """
    queue.require_extra()
    from sandboxx.queue.broker import Broker
    from sandboxx.queue.worker import Worker

    address, folder, password = Broker(broker), Root(root), options.password(password_file)
    received: list[int] = []
    with Extractor(with_jobs_that_fit(settings)) as extractor:
        worker = Worker(address, extractor, folder, password, allow_layout)

        def stop(number: int, _: object) -> None:
            received.append(number)
            worker.stop(at_once=number == signal.SIGINT or len(received) > 1)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, stop)
        with suppress(Cancelled):
            worker.run()
    return 128 + received[0]
