"""The place stage: each title's position in the hubs' space, from its wiki and the hubs alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from secalign.methods.hub.meetings import postings
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.placing import place
from secalign.methods.hub.siblings import MAX_MATCHED_SECTIONS
from secalign.stages import embed, hubs
from secalign.stages.stage import Cost, Job, Run, Stage, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.npy import write_arrays

VERSION = 3


@once_per_run
def artifact(run: Run, wiki: str) -> Artifact:
    """By the hubs that were chosen, so that a wiki which was turned down changes nothing."""
    chosen = [[hub, embed.artifact(run, hub).key] for hub in hubs.chosen(run)]
    inputs = {"titles": embed.artifact(run, wiki).key, "hubs": chosen}
    return run.context.workdir.artifact("place", wiki, VERSION, inputs, {"hubs": hubs.VERSION})


def placed(run: Run, wiki: str) -> PlacedWiki:
    fields: dict[str, Any] = vars(hubs.outlined(run, wiki)) | {"prepared": artifact(run, wiki).path}
    others = tuple(hubs.outlined(run, hub) for hub in hubs.chosen(run))
    return PlacedWiki(**fields, hubs=others, space_folder=hubs.artifact(run).path)


def job(run: Run, wiki: str) -> Job:
    output = artifact(run, wiki)
    make = partial(_place, placed(run, wiki), output, run.context.scratch)
    return Job(wiki, output, make, cost(run, wiki).core_seconds, [embed.artifact(run, wiki)])


def _place(unread: PlacedWiki, output: Artifact, scratch: Path) -> None:
    wiki = replace(unread)
    with output.build(scratch) as draft:
        write_arrays(draft.path, postings(wiki))
        titles = wiki.titles["title"][: wiki.main_count]
        found = place(wiki, wiki.own_vectors(), titles, wiki.read_hubs())
        write_arrays(draft.path, found)
        draft.counts = {
            "titles": len(titles),
            "with a context": int((found["support"] > 0.01).sum()),
            "encoder fit": round(float(found["encoder_fit"][0]), 2),
        }


def describe(run: Run) -> Iterator[str]:
    for wiki in run.wikis:
        if wiki not in run.context.failures:
            counts = artifact(run, wiki).manifest()["counts"]
            yield f"{wiki}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items())


def cost(run: Run, wiki: str) -> Cost:
    size, others = run.size(wiki), [run.size(hub) for hub in hubs.expected(run) if hub != wiki]
    read = 3 * size.sections + sum(hub.sections for hub in others)
    matched = sum(min(size.sections, hub.sections, MAX_MATCHED_SECTIONS) for hub in others)
    seconds = 0.05 + 5e-5 * size.titles + 3.5e-7 * read + 1.5e-5 * matched
    return Cost(seconds, 6000 + 900 * size.titles + 12 * size.sections)


STAGE = Stage(job, cost, describe=describe)
