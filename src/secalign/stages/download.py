"""The download stage: verified dump files on this machine, for the wikis still to extract."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from secalign.runtime import downloads
from secalign.stages import extract
from secalign.stages.stage import Cost, Failures, Job, Run, Stage

_BYTES_PER_SECOND = 8e6  # assumed: it depends on the mirror and the network


@dataclass(frozen=True)
class _Files:
    run: Run
    wiki: str

    @property
    def path(self) -> Path:
        return self.run.context.workdir.downloads / self.wiki

    def is_ready(self) -> bool:
        if self.wiki in self.run.refs and not self.run.fetch_only:
            return True
        return downloads.is_downloaded(self.run.context, self.run.dumps[self.wiki])


def job(run: Run, wiki: str) -> Job:
    return Job(wiki, _Files(run, wiki))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    if run.settings.delete_dumps and not run.fetch_only:
        return {}  # extraction downloads them, a few at a time
    return downloads.download_dumps(run.context, [run.dumps[job.name] for job in jobs])


def cost(run: Run, wiki: str) -> Cost:
    def to_download(*wikis: str) -> int:
        return sum(downloads.bytes_to_download(run.context, run.dumps[name]) for name in wikis)

    waves = extract.waves(run, [name for name in run.wikis if name not in run.refs])
    at_the_peak = wiki in max(waves, key=lambda wave: to_download(*wave), default=[])
    size = to_download(wiki)
    return Cost(disk_bytes=size * at_the_peak, waiting_seconds=size / _BYTES_PER_SECOND)


def conclude(run: Run) -> None:
    for wiki in run.context.failures:
        run.dumps.pop(wiki, None)


def describe(run: Run) -> Iterator[str]:
    for dump in run.dumps.values():
        first = downloads.local_path(run.context, dump, dump.pages[0])
        yield f"{dump.wiki} {dump.snapshot} {first.parent}"


STAGE = Stage(job, cost, build=build, conclude=conclude, describe=describe)
