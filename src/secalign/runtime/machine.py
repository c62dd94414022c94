"""The cores and the memory that this process may use, which a container's cgroup may limit."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([allowed or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_gb() -> float:
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)]) / 2**30


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Those that are set on the process's group or above it. Version 2 names no controller."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for above in (group, *group.parents) if controller in controllers.split(",") else ():
            with suppress(OSError):
                folder = _CGROUPS / controller / above
                values = " ".join((folder / name).read_text() for name in files).split()
                if values[0].isdecimal():  # and neither "max" nor -1
                    yield list(map(int, values))


def on_one_core() -> threadpool_limits:
    """For many small matrix products, between which BLAS's other threads would only spin."""
    return threadpool_limits(1, "blas")
