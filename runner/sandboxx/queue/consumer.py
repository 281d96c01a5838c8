"""Celery's consumer, cut down to taking our jobs."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery.worker.consumer import Consumer

from sandboxx.queue.broker import TASK

log = logging.getLogger("sandboxx")


def _is_plain_job(message: Any) -> bool:
    """Celery would obey callbacks in a message, and die of a shape that it does not expect."""
    with suppress(Exception):
        (job,), keywords, workflow = message.payload
        headers = message.headers
        named = headers["task"] == TASK and isinstance(headers["id"], str)
        return named and isinstance(job, str) and keywords == {} and not any(workflow.values())
    return False


class JobsOnly(Consumer):  # type: ignore[misc]
    """No remote control, events, gossip, delay queues or other tasks."""

    class Blueprint(Consumer.Blueprint):  # type: ignore[misc]
        default_steps = (
            "celery.worker.consumer.connection:Connection",
            "celery.worker.consumer.tasks:Tasks",
            "celery.worker.consumer.consumer:Evloop",
        )

    def create_task_handler(self) -> Callable[[Any], None]:
        handle = super().create_task_handler()

        def receive(message: Any) -> None:
            if _is_plain_job(message):
                message.headers = {"task": TASK, "id": message.headers["id"]}
                handle(message)
            else:
                log.warning("a message from the broker was dropped: it is no job")
                message.ack()

        return receive
