"""How many sandboxes this host has room for."""

import os


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_jobs(memory: int, installed: int | None = None) -> int:
    """One for each core, as far as three quarters of the memory hold them all at their limit."""
    installed = installed or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(cores(), installed * 3 // 4 // memory))
