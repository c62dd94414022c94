"""The hubs stage: which wikis serve as hubs, and the space that they span."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from secalign.methods.hub import choice
from secalign.progress import log
from secalign.stages import embed
from secalign.stages.stage import Cost, Job, PendingError, Run, Stage, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.vocabulary import OutlinedWiki, write_arrays

VERSION = 1


def _wanted(run: Run) -> list[str]:
    return run.named_hubs or choice.default_hubs(run.selection.wikis)


def _candidates(run: Run) -> list[str]:
    """One that has failed is not replaced, unless all have."""
    return [wiki for wiki in _wanted(run) if wiki in run.wikis] or choice.default_hubs(run.wikis)


def outlined(run: Run, wiki: str) -> OutlinedWiki:
    vectors = embed.artifact(run, wiki).path / embed.VECTORS
    return OutlinedWiki(wiki, run.extraction(wiki).path, vectors, embed.limit(run, wiki), 0)


@once_per_run
def artifact(run: Run) -> Artifact:
    inputs = [[wiki, embed.artifact(run, wiki).key] for wiki in _candidates(run)]
    name, settings = "+".join(_candidates(run)[:8]), {"named": bool(run.named_hubs)}
    return run.context.workdir.artifact("hubs", name, VERSION, inputs, settings)


@once_per_run
def chosen(run: Run) -> list[str]:
    if not artifact(run).is_ready():
        raise PendingError("the hubs")
    return artifact(run).manifest()["counts"]["hubs"]


def expected(run: Run) -> list[str]:
    try:
        return chosen(run)
    except PendingError:
        return _candidates(run)


def job(run: Run) -> Job:
    wikis = {wiki: outlined(run, wiki) for wiki in _candidates(run)}
    make = partial(_survey, wikis, artifact(run), run.context.scratch)
    return Job("hubs", artifact(run), make, needs=[embed.artifact(run, wiki) for wiki in wikis])


def _survey(unread: dict[str, OutlinedWiki], output: Artifact, scratch: Path) -> None:
    wikis = {name: replace(wiki) for name, wiki in unread.items()}
    space, hubs = choice.in_one_space(wikis)
    fits = choice.survey(hubs)
    names = list(wikis) if output.recipe["settings"]["named"] else choice.well_served(wikis, fits)
    if names != list(wikis):
        space, hubs = choice.in_one_space({name: wikis[name] for name in names})
    with output.build(scratch) as draft:
        write_arrays(
            draft.path, space._asdict() | {name: hub.vectors for name, hub in hubs.items()}
        )
        draft.counts = {"hubs": names, "encoder fit": {n: round(fit, 2) for n, fit in fits.items()}}


def conclude(run: Run) -> None:
    log.info("Hubs: %s", ", ".join(chosen(run)))
    for wiki in _wanted(run):
        if wiki not in run.wikis:
            log.warning("The hub %s failed, so the run goes on without it.", wiki)
    for wiki, fit in artifact(run).manifest()["counts"]["encoder fit"].items():
        if fit < choice.LEAST_FIT:
            outcome = "it makes a poor hub" if wiki in chosen(run) else "it is no hub"
            log.warning("The encoder serves %s badly (%.2f), so %s.", wiki, fit, outcome)


def describe(run: Run) -> Iterator[str]:
    fits = artifact(run).manifest()["counts"]["encoder fit"]
    return (f"{wiki} encoder fit {fits[wiki]:.2f}" for wiki in chosen(run))


def cost(run: Run) -> Cost:
    sizes = [run.size(wiki) for wiki in _candidates(run)]
    titles, sections = sum(size.titles for size in sizes), sum(size.sections for size in sizes)
    # One job, which more cores don't shorten.
    return Cost(0, 500 * titles + 4e5, 4 + 3e-5 * titles + 4.5e-7 * sections * len(sizes))


STAGE = Stage(job, cost, conclude=conclude, describe=describe)
