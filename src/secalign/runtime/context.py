"""What the stages of one run share, and the record of what they did."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from secalign.errors import SecalignError
from secalign.progress import log
from secalign.runtime import machine
from secalign.runtime.settings import Settings
from secalign.runtime.spark import Engine, system_fault
from secalign.scratch import scratch_folder
from secalign.store.disk import shortage
from secalign.store.workdir import Workdir
from secalign.wikimedia.http import MAX_CONNECTIONS, Client
from secalign.wikimedia.mirror import WIKIMEDIA, Mirror


@dataclass
class StageReport:
    computed: list[str] = field(default_factory=list)
    cached: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    failed: dict[str, SecalignError] = field(default_factory=dict)
    seconds: float = 0

    def __str__(self) -> str:
        failed = f", {len(self.failed)} failed" if self.failed else ""
        left = f", {len(self.left)} left at a later month" if self.left else ""
        return f"{len(self.computed)} computed, {len(self.cached)} cached{left}{failed}"


@dataclass
class Context:
    settings: Settings
    workdir: Workdir
    scratch: Path
    engine: Engine
    reports: dict[str, StageReport] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)  # of remote files, by URL

    @cached_property
    def client(self) -> Client:
        slot = partial(self.workdir.one_of, "connection", MAX_CONNECTIONS)
        return Client(self.settings.contact, slot=slot)

    @cached_property
    def mirror(self) -> Mirror:
        if not self.settings.dumps and not self.settings.contact:
            log.warning(
                "Wikimedia asks downloaders for a contact: set --contact or SECALIGN_CONTACT."
            )
        return Mirror(self.settings.dumps or WIKIMEDIA, self.client, self.settings.dumps_other)

    @property
    def failures(self) -> dict[str, SecalignError]:
        return {name: error for r in self.reports.values() for name, error in r.failed.items()}

    @contextmanager
    def stage(self, name: str) -> Iterator[StageReport]:
        report = self.reports.setdefault(name, StageReport())
        started, self.engine.description = time.monotonic(), name
        yield report
        report.seconds += time.monotonic() - started
        log.info("%-9s %s (%.1f s)", name, report, report.seconds)

    def with_settings(self, **changes: object) -> "Context":
        return replace(self, settings=self.settings.model_copy(update=changes))


def require_space(settings: Settings, needs: Mapping[Path, float]) -> None:
    if not settings.skip_disk_check and (problem := shortage(needs)):
        raise SecalignError(problem)


@contextmanager
def open_context(settings: Settings) -> Iterator[Context]:
    # OpenMP would start a thread for each of the host's cores.
    os.environ.setdefault("OMP_NUM_THREADS", str(machine.cores()))
    try:
        workdir = Workdir.open(settings.workdir)
        with scratch_folder(workdir.root / "tmp") as scratch:
            engine = Engine(settings, scratch)
            try:
                yield Context(settings, workdir, scratch, engine)
            finally:
                engine.stop()
    except OSError as error:
        raise system_fault(error) from error
