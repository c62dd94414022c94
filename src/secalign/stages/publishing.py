"""How a run's results get into a folder. Only `release` writes there."""

from dataclasses import replace
from itertools import chain

from secalign.release import derived, settling
from secalign.release.basis import Months, read_bases
from secalign.release.folder import Folder
from secalign.stages.stage import InFolder, Job, Run, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.tables import Table


def into_month(run: Run, month: Folder) -> Run:
    """The same run, into a folder that keeps one month of the live one."""
    context = replace(run.context.with_settings(out=month.path), reports=dict(run.context.reports))
    plan = replace(run.publishing, month=None, live=run.folder, diffs=None, max_changed=None)
    return replace(run, context=context, notices=[], publishing=plan)


def prepare(run: Run) -> None:
    """Before any file is replaced."""
    _prepare(run, run.folder)


@once_per_run
def _prepare(run: Run, folder: Folder) -> None:
    for notice in settling.adopt(folder):
        run.notify(notice)
    if not run.publishing.live:
        run.context.workdir.note_release(folder.path)


def take_verdicts(run: Run) -> None:
    """Before any database is written, so that a failure loses none."""
    _take_verdicts(run, run.folder)


@once_per_run
def _take_verdicts(run: Run, folder: Folder) -> None:
    prepare(run)
    for notice in settling.take_verdicts(folder, run.settings.corrections, run.publishing.live):
        run.notify(notice)


def settle(run: Run) -> list[str]:
    """Returns the wikis whose databases were written again."""
    take_verdicts(run)
    settled = settling.settle(run.folder, is_rated_next=run.graph.has(run, "report"))
    file = run.settings.corrections
    for notice in chain(settled.notices, settling.idle_rows(run.folder, file) if file else ()):
        run.notify(notice)
    report = run.context.reports["export"]
    report.failed = settled.failed | report.failed
    return settled.rewritten


def is_outdated(run: Run, *wikis: str) -> bool:
    """Whether the folder has answers of a later month than the run's."""
    own = {wiki: run.ref(wiki).snapshot for wiki in wikis}
    return bool(_months(run, run.folder).later_than(own))


def left(run: Run, name: str) -> Job:
    return Job(name, InFolder(run.folder, "", lambda: True), is_left=True)


@once_per_run
def _months(run: Run, folder: Folder) -> Months:
    return Months(read_bases(folder))


def publish_tables(run: Run, table: Table) -> None:
    """Those that the stage has just made, each in an artifact that is named for its wikis."""
    for artifact in map(Artifact, run.outputs):
        made = artifact.manifest()
        months = {wiki: run.ref(wiki).snapshot for wiki in made["name"].split("/")}
        path = table.path(artifact.path)
        given = made["files"][path.name]["sha256"], months, made["inputs"]["export"]
        run.note_published(derived.publish_table(run.folder, path, *given))
