"""The gaps stage: the sections most worth translating, kept beside the databases."""

from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from secalign.api import known_wiki
from secalign.database.gap_lists import (
    DEFAULT_GAPS,
    GapList,
    load_gaps,
    read_gaps,
    save_gaps,
    write_gaps,
)
from secalign.database.reader import Database, locate_databases
from secalign.errors import NotFoundError, SecalignError
from secalign.runtime.context import Context
from secalign.stages import extract
from secalign.stages.gaps.ranking import COMPARED_ARTICLES, Inputs, find_gaps
from secalign.stages.stage import Cost, Job, Run, Stage
from secalign.store.artifact import Artifact
from secalign.store.workdir import WikiRef, Workdir

VERSION = 1
_LIST = "gaps.json"


def listing(context: Context, out: Path, source: str, target: str, limit: int) -> Job:
    """It reads only databases and extractions, so it needs no run."""
    workdir, month, files = context.workdir, context.settings.snapshot, locate_databases(out, {})
    with closing(Database(files[known_wiki(source, files, out)]).select(source)) as database:
        known_wiki(target, database.targets, database.path)
        others = sorted(database.targets.keys() - {target})
    with_outlines = range(2, extract.VERSION + 1)
    given = Inputs(
        _usable(workdir, source, month),
        _usable(workdir, target, month),
        list(filter(None, (workdir.latest_extraction(w, month, with_outlines) for w in others))),
        {wiki: files[wiki] for wiki in (source, target) if wiki in files},
        limit,
    )
    inputs = {
        "extract": [ref.key for ref in (given.source, given.target, *given.others)],
        "export": [workdir.digest(path.resolve()) for path in given.databases.values()],
    }
    output = workdir.artifact("gaps", f"{source}/{target}", VERSION, inputs, {"limit": limit})
    return Job(
        f"gaps {source}-{target}", output, partial(_list, workdir, given, output, context.scratch)
    )


def _usable(workdir: Workdir, wiki: str, month: str | None) -> WikiRef:
    if ref := workdir.latest_extraction(wiki, month, range(extract.VERSION, 2, -1)):
        return ref
    which = " ".join(filter(None, (wiki, month)))
    raise NotFoundError(
        f"{workdir.root} has no extraction of {which} by this release. "
        f"Check --workdir, or run `secalign extract --wikis {wiki}`."
    )


def _list(workdir: Workdir, given: Inputs, output: Artifact, scratch: Path) -> None:
    with output.build(scratch) as draft:
        found = find_gaps(workdir, given)
        write_gaps(draft.path / _LIST, found)
        draft.counts = {"gaps": len(found.gaps)}


def listed(output: Path) -> GapList:
    return load_gaps(output / _LIST, "Delete its folder.")


def is_asked_for(run: Run, source: str, target: str) -> bool:
    return source in (run.settings.gaps_from or "").split(",")


def job(run: Run, source: str, target: str) -> Job:
    try:
        return listing(run.context, run.settings.out, source, target, DEFAULT_GAPS)
    except SecalignError as error:  # such as a database that failed; the other lists go on
        return Job(f"gaps {source}-{target}", Artifact(run.context.scratch), partial(_fail, error))


def _fail(error: SecalignError) -> None:
    raise error


def conclude(run: Run) -> None:
    save(run, run.settings.out)


def save(run: Run, folder: Path) -> None:
    """The lists that the run has just made. That of a later month stays."""
    for found in map(listed, run.outputs):
        source, target = found.source_language, found.target_language
        with suppress(SecalignError):
            if read_gaps(folder, source, target).snapshots[source] > found.snapshots[source]:
                continue
        save_gaps(folder, found)


def cost(run: Run, source: str, target: str) -> Cost:
    """Every extraction is streamed, and a bounded number of articles compared."""
    read = sum(run.size(wiki).sections for wiki in run.wikis)
    compared = min(run.size(source).sections, run.size(target).sections, 10 * COMPARED_ARTICLES)
    return Cost(0.2 + 5e-7 * read + 3e-4 * compared, 40_000)


STAGE = Stage(job, cost, conclude=conclude)
