"""The gaps stage: the sections most worth translating, kept beside the databases."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from secalign.api import Alignments
from secalign.compare.folder_weights import weights_in
from secalign.errors import NotFoundError, SecalignError
from secalign.methods.hub.choice import in_order
from secalign.progress import log
from secalign.release.gap_lists import (
    ALL,
    DEFAULT_GAPS,
    DEFAULT_PER_ARTICLE,
    GapList,
    load_gaps,
    save_gaps,
)
from secalign.release.results import Results, known_wiki
from secalign.runtime.context import Context
from secalign.runtime.machine import on_one_core
from secalign.stages import publishing, released
from secalign.stages.gaps.ranking import Inputs, find_gaps
from secalign.stages.gaps.shortlist import COMPARED_ARTICLES
from secalign.stages.stage import Cost, Job, Run, Stage
from secalign.store.artifact import Artifact
from secalign.store.wikitexts import wikitexts_of
from secalign.store.workdir import Workdir

VERSION = 5
_LIST, _NAMED_SOURCES = "gaps.json", 8


def listing(
    context: Context,
    out: Path,
    sources: Sequence[str] | None,
    target: str,
    limit: int,
    items: Sequence[int] | None = None,
    max_size: int | None = None,
    per_article: int = DEFAULT_PER_ARTICLE,
) -> Job:
    """It reads only databases and extractions, so it needs no run. Without sources, from all."""
    workdir, month = context.workdir, context.settings.snapshot
    with Alignments(out) as alignments:
        name = "+".join(sources) if sources and len(sources) <= _NAMED_SOURCES else ALL
        is_named, sources = (
            bool(sources),
            sources or _all_sources(alignments, workdir, target, month),
        )
        wikis = {wiki for source in sources for wiki in alignments.targets(source)}
        for source in sources:
            known_wiki(target, alignments.targets(source), Path(f"{source}.sqlite"))
    refs = {wiki: released.require_outlined(workdir, wiki, month) for wiki in (*sources, target)}
    others = (released.outlined(workdir, wiki, month) for wiki in sorted(wikis - refs.keys()))
    refs |= {ref.wiki: ref for ref in others if ref}
    folder = Results(out).folder
    every_hub = {hub for wiki in sources for hub in folder.entry(f"{wiki}.sqlite").get("hubs", ())}
    hubs = [] if is_named else in_order(every_hub.intersection(sources))
    texts = {wiki: wikitexts_of(workdir, refs[wiki]) for wiki in (*(hubs or sources), target)}
    if unread := [wiki for wiki, kept in texts.items() if not kept.is_ready()]:
        log.warning(
            "The text of %s was not kept, so only outlines are compared. For surer gaps, run "
            "`secalign read --wikis %s`.",
            *[",".join(unread[:_NAMED_SOURCES])] * 2,
        )
    elif warning := weights_in(folder).warning:
        log.warning("%s", warning)
    paths = {wiki: kept.path for wiki, kept in texts.items() if wiki not in unread}
    asked = limit, items, max_size, per_article, hubs
    given = Inputs(out.resolve(), name, list(sources), target, refs, paths, *asked)
    inputs = {
        "extract": [ref.key for ref in refs.values()],
        "read": [path.name for path in paths.values()],
        "export": Results(out).fingerprint([*sources, target]),
    }
    settings = {"from": sources, "limit": limit, "items": items, "max_size": max_size}
    settings |= {"per_article": per_article, "hubs": hubs}
    output = workdir.artifact("gaps", f"{name}/{target}", VERSION, inputs, settings)
    make = partial(_list, workdir, given, output, context.scratch)
    return Job(f"gaps {name}-{target}", output, make)


def _all_sources(
    alignments: Alignments, workdir: Workdir, target: str, month: str | None
) -> list[str]:
    having = [wiki for wiki in alignments.sources() if target in alignments.targets(wiki)]
    if not having:
        raise NotFoundError(f"No database has answers into {target}. Check --to and --out.")
    return [wiki for wiki in having if released.outlined(workdir, wiki, month)] or having


def _list(workdir: Workdir, given: Inputs, output: Artifact, scratch: Path) -> None:
    with on_one_core(), output.build(scratch) as draft:
        found = find_gaps(workdir, given)
        (draft.path / _LIST).write_text(found.as_json(), "utf-8")
        draft.counts = {"gaps": len(found.gaps)}


def listed(output: Path) -> GapList:
    return load_gaps(output / _LIST, "Delete its folder.")


def is_asked_for(run: Run, source: str, target: str) -> bool:
    """A list from all wikis is the job of the target's first direction."""
    if run.settings.gaps_from == ALL:
        return source == next(
            wiki for wiki in run.selection.sources if wiki != target and wiki in run.wikis
        )
    return source in (run.settings.gaps_from or "").split(",")


def job(run: Run, source: str, target: str) -> Job:
    if publishing.is_outdated(run, source, target):
        return publishing.left(run, f"gaps {source}-{target}")
    try:
        sources = None if run.settings.gaps_from == ALL else [source]
        return listing(run.context, run.settings.out, sources, target, DEFAULT_GAPS)
    except SecalignError as error:  # such as a database that failed; the other lists go on
        return Job(f"gaps {source}-{target}", Artifact(run.context.scratch), partial(_fail, error))


def _fail(error: SecalignError) -> None:
    raise error


def conclude(run: Run) -> None:
    for found in map(listed, run.outputs):
        save_gaps(run.folder, found)
        run.note_published(found.name)


def cost(run: Run, source: str, target: str) -> Cost:
    """Every extraction is streamed, and a bounded number of articles compared."""
    read = sum(run.size(wiki).sections for wiki in run.wikis)
    compared = min(run.size(source).sections, run.size(target).sections, 10 * COMPARED_ARTICLES)
    return Cost(1 + 5e-7 * read + 3e-3 * compared, 40_000)


STAGE = Stage(job, cost, conclude=conclude)
