"""The hubs stage: which wikis serve as hubs, and the space that they span."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from secalign.errors import SecalignError
from secalign.methods.hub import choice
from secalign.methods.hub.jobs import job_vectors
from secalign.progress import log
from secalign.stages import embed
from secalign.stages.stage import Cost, Job, PendingError, Recipe, Run, Stage, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.npy import write_arrays
from secalign.store.vocabulary import OutlinedWiki
from secalign.store.wiki import Wiki

VERSION = 2


def _is_tiny(run: Run, wiki: str) -> bool:
    return (
        wiki in run.refs
        and run.extraction(wiki).manifest()["counts"]["articles"] < choice.LEAST_ARTICLES
    )


def _wanted(run: Run) -> list[str]:
    sizeable = [wiki for wiki in run.hub_plan.wikis if not _is_tiny(run, wiki)]
    return sizeable if run.hub_plan.are_named else sizeable[: choice.MAX_HUBS]


def candidates(run: Run) -> list[str]:
    """One that has failed is not replaced."""
    return [wiki for wiki in _wanted(run) if wiki in run.wikis]


def _refuse_without_hubs(run: Run) -> None:
    failed = [wiki for wiki in _wanted(run) if wiki not in run.wikis]
    missed = [wiki for wiki in failed if wiki in run.hub_plan.relied_on]
    if missed and not run.settings.force:
        raise SecalignError(
            f"The hub {' and '.join(missed)} failed, and the databases in {run.settings.out} rest "
            "on it, so they were left as they are. Repair it; or to do without it, add --force."
        )
    if failed and not candidates(run):
        raise SecalignError(f"The hub {failed[0]} failed. Repair it, or name others with --hubs.")
    if not candidates(run):
        raise _no_good_hub(run, f"a hub needs {choice.LEAST_ARTICLES} articles with headings")


def _no_good_hub(run: Run, cause: str) -> SecalignError:
    """A mirror may hold only some wikis."""
    others = [w for w in (choice.SMALL_HUB, *choice.PREFERRED) if w not in run.wanted_wikis]
    with suppress(SecalignError):
        listed = run.context.mirror.names("") if run.settings.dumps else others
        others = [wiki for wiki in others if wiki in listed] or others
    remedy = (
        f"Add --hubs {others[0]}: a hub is only read, and gets no database."
        if others
        else "The largest wikis are among them, so check that --dumps has their whole dumps."
    )
    return SecalignError(
        f"None of {', '.join(run.hub_plan.wikis[:8])} makes a good hub ({cause}), and answers "
        f"without one would be confident and wrong. {remedy}"
    )


def recipe(run: Run) -> Recipe:
    inputs = [[wiki, run.artifact("embed", wiki).key] for wiki in candidates(run)]
    name, settings = "+".join(candidates(run)[:8]), {"named": run.hub_plan.are_named}
    return Recipe(VERSION, settings, name, inputs, covers=("embed",))


def opened(run: Run, wiki: str) -> Wiki:
    """A wiki as the run's method reads it, with its hubs and all that was made of it."""
    made, hubs = run.graph.ranker_inputs(run, wiki), []
    if run.graph.has(run, "hubs"):
        made = made | {"hubs": run.artifact("hubs")}
        hubs = [embed.opened(run, hub, OutlinedWiki) for hub in chosen(run)]
    paths = {stage: artifact.path for stage, artifact in made.items()}
    return embed.opened(run, wiki, run.method.wiki_type, artifacts=paths, hubs=tuple(hubs))


@once_per_run
def chosen(run: Run) -> list[str]:
    if not run.artifact("hubs").is_ready():
        raise PendingError("the hubs")
    return run.artifact("hubs").manifest()["counts"]["hubs"]


def expected(run: Run) -> list[str]:
    try:
        return chosen(run)
    except PendingError:
        return candidates(run)


def job(run: Run) -> Job:
    _refuse_without_hubs(run)
    wikis = {wiki: embed.opened(run, wiki, OutlinedWiki) for wiki in candidates(run)}
    make = partial(_survey, wikis, run.artifact("hubs"), run.context.scratch)
    return Job("hubs", run.artifact("hubs"), make)


def _survey(unread: dict[str, OutlinedWiki], output: Artifact, scratch: Path) -> None:
    wikis = {name: replace(wiki) for name, wiki in unread.items()}
    space, hubs = choice.in_one_space(wikis)
    fits = choice.survey(hubs)
    names = list(wikis) if output.recipe["settings"]["named"] else choice.well_served(wikis, fits)
    if names != list(wikis):
        space, hubs = choice.in_one_space({name: wikis[name] for name in names})
    with output.build(scratch) as draft:
        write_arrays(draft.path, {name: hub.vectors for name, hub in hubs.items()})
        write_arrays(draft.path, space._asdict() | {"jobs": job_vectors(list(hubs.values()))})
        draft.counts = {"hubs": names, "encoder fit": {n: round(fit, 2) for n, fit in fits.items()}}


def conclude(run: Run) -> None:
    fits = {
        wiki: run.artifact("hubs").manifest()["counts"]["encoder fit"][wiki] for wiki in chosen(run)
    }
    is_good = (wiki in choice.PREFERRED or fit >= choice.GOOD_FIT for wiki, fit in fits.items())
    if not run.hub_plan.are_named and not any(is_good):
        raise _no_good_hub(run, f"the encoder's fit is {max(fits.values()):.2f} at best")
    log.info("Hubs: %s", ", ".join(chosen(run)))
    for wiki in run.hub_plan.wikis:
        if _is_tiny(run, wiki):
            log.warning("%s has too few articles to be a hub.", wiki)
        elif wiki in _wanted(run) and wiki not in run.wikis:
            log.warning("The hub %s failed, so the run goes on without it.", wiki)
    for wiki, fit in run.artifact("hubs").manifest()["counts"]["encoder fit"].items():
        if fit < choice.LEAST_FIT:
            outcome = "it makes a poor hub" if wiki in chosen(run) else "it is no hub"
            log.warning("The encoder serves %s badly (%.2f), so %s.", wiki, fit, outcome)


def describe(run: Run) -> Iterator[str]:
    fits = run.artifact("hubs").manifest()["counts"]["encoder fit"]
    return (f"{wiki} encoder fit {fits[wiki]:.2f}" for wiki in chosen(run))


def cost(run: Run) -> Cost:
    sizes = [run.size(wiki) for wiki in candidates(run)]
    titles, sections = sum(size.titles for size in sizes), sum(size.sections for size in sizes)
    # One job, which more cores don't shorten.
    return Cost(0, 500 * titles + 4e5, 4 + 2e-5 * titles + 5e-7 * sections * len(sizes))


STAGE = Stage(job, cost, recipe, reads=candidates, conclude=conclude, describe=describe)
