"""The profiles stage: what the extended method knows of each title from its own wiki alone."""

from functools import partial
from pathlib import Path

from secalign.methods.extended import profiled
from secalign.stages.stage import Cost, Job, Run, Stage, once_per_run
from secalign.store.artifact import Artifact

VERSION = 1


@once_per_run
def artifact(run: Run, wiki: str) -> Artifact:
    key, settings = run.ref(wiki).key, {"max_titles": run.size(wiki).titles}
    return run.context.workdir.artifact("profiles", wiki, VERSION, key, settings)


def job(run: Run, wiki: str) -> Job:
    output, size = artifact(run, wiki), run.size(wiki)
    unread = profiled.ProfiledWiki(wiki, run.extraction(wiki).path, Path(), size.titles, 0)
    return Job(wiki, output, partial(_write, unread, output, run.context.scratch), size.titles + 1)


def _write(wiki: profiled.ProfiledWiki, output: Artifact, scratch: Path) -> None:
    with output.build(scratch) as draft:
        profiled.TRAITS.write(draft.path, wiki.traits)
        profiled.LINKS.write(draft.path, wiki.link_bags)
        profiled.TRIGRAMS.write(draft.path, wiki.trigram_bags)
        draft.counts = {"main spellings": len(wiki.traits["id"])}


def cost(run: Run, wiki: str) -> Cost:
    size = run.size(wiki)
    return Cost(3e-5 * size.titles + 3e-6 * size.sections, 300 * size.titles)


STAGE = Stage(job, cost)
