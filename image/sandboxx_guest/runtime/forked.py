"""How a fork of the template makes itself a sandbox. It is its own PID 1, and the reader."""

import os
from contextlib import suppress
from typing import NamedTuple, NoReturn

from sandboxx_guest.runtime import confine, frames, inspection, kernel, reader_process
from sandboxx_guest.shared import wire

NAMESPACES = (
    kernel.NEW_USER
    | kernel.NEW_PIDS
    | kernel.NEW_MOUNTS
    | kernel.NEW_IPC
    | kernel.NEW_HOSTNAME
    | kernel.NEW_NETWORK
)
_NOBODY = 65534


class Order(NamedTuple):
    """What the host asks for, with the descriptors that it made for this sandbox alone."""

    address_space: int
    threads: int
    job: int
    records: int
    reports: int  # shared with the template until the greeting is sent
    member_lists: list[int]


def refuse(reports: int, error: Exception) -> None:
    reason = str(error).encode()
    with suppress(OSError):
        os.write(reports, wire.HEADER.pack(wire.UNCONFINED, len(reason)) + reason)


def _isolate(order: Order, template_uid: int, has_proc: bool) -> bool:
    """Returns whether it joined cgroups."""
    os.setsid()  # a signal to its process group would reach the template and its siblings
    if joined := confine.join_cgroups(order.member_lists):
        with suppress(OSError):  # it hides only their names
            kernel.unshare(kernel.NEW_CGROUP)
    if has_proc:
        kernel.mount_proc()  # over the template's, which shows every sandbox
        # A user that is not mapped counts as nobody too.
        confine.write_own("uid_map", b"%d %d 1" % (_NOBODY, template_uid))
        confine.be_first_to_go()
    kernel.drop_capabilities()
    if not joined:
        confine.limit_without_cgroups(order.address_space, order.threads)
    return joined


def live(order: Order, template_uid: int, *, has_proc: bool, descriptors: int) -> NoReturn:
    """`descriptors` is a number above all that the template has open."""
    try:
        try:
            joined = _isolate(order, template_uid, has_proc)
        except (OSError, ValueError) as error:
            refuse(order.reports, error)
            raise
        ticket = frames.new_ticket()
        found = inspection.protections() | {"joined_cgroups": joined, "ticket": ticket}
        frames.send(order.reports, wire.HELLO, found)
        os.dup2(order.job, 0)
        reader_process.take_descriptors(order.records, below=descriptors)
        for_checks = frames.is_for_checks()
        reader_process.run(frames.await_job(ticket), for_checks=for_checks)
    finally:
        os._exit(1)
