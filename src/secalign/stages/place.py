"""The place stage: each title's point in the hubs' space, from its wiki and the hubs alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from secalign.methods.hub.co_occurrences import postings
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.placing import place, written
from secalign.methods.hub.siblings import MAX_MATCHED_SECTIONS
from secalign.methods.hub.untranslated import signs
from secalign.methods.hub.usage import usage
from secalign.stages import hubs
from secalign.stages.stage import Cost, Job, Recipe, Run, Stage
from secalign.store.artifact import Artifact
from secalign.store.npy import write_arrays
from secalign.store.wiki import Wiki

VERSION = 6


def recipe(run: Run, wiki: str) -> Recipe:
    """By the hubs that were chosen, so that a wiki which was turned down changes nothing."""
    chosen = [[hub, run.artifact("embed", hub).key] for hub in hubs.chosen(run)]
    inputs = {"titles": run.artifact("embed", wiki).key, "hubs": chosen}
    return Recipe(VERSION, {"hubs": hubs.VERSION}, inputs=inputs, covers=("embed", "hubs"))


def job(run: Run, wiki: str) -> Job:
    output = run.artifact("place", wiki)
    make = partial(_place, hubs.opened(run, wiki), output, run.context.scratch)
    return Job(wiki, output, make, cost(run, wiki).core_seconds)


def _place(unread: Wiki, output: Artifact, scratch: Path) -> None:
    wiki = replace(unread)
    assert isinstance(wiki, PlacedWiki)
    with output.build(scratch) as draft:
        write_arrays(draft.path, postings(wiki))
        write_arrays(draft.path, usage(wiki))
        write_arrays(draft.path, written(islice(wiki.titles["title"], wiki.main_count)))
        if wiki.has_tail:
            write_arrays(draft.path, {"centre": wiki.centre()})
        write_arrays(
            draft.path, signs(wiki, [replace(h) for h in wiki.hubs if h.name != wiki.name])
        )
        found = place(wiki, wiki.own_vectors(), wiki.read_hubs())
        write_arrays(draft.path, found)
        draft.counts = {
            "titles": wiki.placed_count,
            "in the tail": wiki.main_count - wiki.placed_count,
            "with a context": int((found["support"] > 0.01).sum()),
            "encoder fit": round(float(found["encoder_fit"][0]), 2),
        }


def describe(run: Run) -> Iterator[str]:
    for wiki in run.wikis:
        if wiki not in run.context.failures:
            counts = run.artifact("place", wiki).manifest()["counts"]
            yield f"{wiki}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items())


def cost(run: Run, wiki: str) -> Cost:
    size, others = run.size(wiki), [run.size(hub) for hub in hubs.expected(run) if hub != wiki]
    read = 3 * size.sections + sum(hub.sections for hub in others)
    matched = sum(min(size.sections, hub.sections, MAX_MATCHED_SECTIONS) for hub in others)
    seconds = 0.4 + 1.3e-4 * size.titles + 3.5e-5 * size.tail + 5.5e-7 * read + 1.5e-5 * matched
    disk = 6000 + 1180 * size.titles + 200 * size.tail + 16 * size.sections
    return Cost(seconds, disk, task_seconds=seconds)


STAGE = Stage(job, cost, recipe, describe=describe)
