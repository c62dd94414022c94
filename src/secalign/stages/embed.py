"""The embed stage: a matrix of each wiki's titles' vectors. Only new titles meet the encoder."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from secalign.arrays import Columns
from secalign.runtime import encoder
from secalign.stages.stage import Cost, Failures, Job, Recipe, Run, Stage, once_per_run
from secalign.store.tables import TITLES, VOCABULARY
from secalign.store.vectors import PROBE
from secalign.store.vocabulary import choose_vocabulary
from secalign.store.wiki import Wiki

VERSION = 1
VECTORS = "vectors.npy"

Opened = TypeVar("Opened", bound=Wiki)


@once_per_run
def limit(run: Run, wiki: str) -> int:
    """On the titles that take part. One that doesn't bite must not change any fingerprint."""
    if not run.method.reads_outlines:
        return run.size(wiki).titles
    titles = run.extraction(wiki).manifest()["counts"]["titles of any level"]
    return min(titles, run.settings.max_titles or titles)


def recipe(run: Run, wiki: str) -> Recipe:
    settings = {"max_titles": limit(run, wiki), "encoder": run.encoder}
    settings |= encoder.exactness(run.settings)
    if run.method.reads_outlines:
        settings["method"] = run.method.name
    return Recipe(VERSION, settings, inputs=run.ref(wiki).key, covers=("extract",))


def job(run: Run, wiki: str) -> Job:
    return Job(wiki, run.artifact("embed", wiki))


def opened(run: Run, wiki: str, kind: type[Opened], **more: Any) -> Opened:
    """The wiki with its vectors. Nothing is read yet."""
    vectors = run.artifact("embed", wiki).path / VECTORS
    return kind(wiki, run.extraction(wiki).path, vectors, limit(run, wiki), **more)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """For all wikis at once, so that the encoder loads once."""
    with encoder.open_store(run.context) as store:
        new = {job.name: store.lacking(_titles(run, job.name)[0]) for job in jobs}
        encoder.fill(run.context, store, set().union(*new.values()))
        for wiki, embedded in new.items():
            titles, vocabulary = _titles(run, wiki)
            with run.artifact("embed", wiki).build(run.context.scratch) as draft:
                np.save(draft.path / VECTORS, store.matrix([PROBE, *titles])[1:])
                if vocabulary:
                    VOCABULARY.write(draft.path, vocabulary)
                draft.counts = {"titles": len(titles), "embedded": len(embedded)}
    return {}


def _titles(run: Run, wiki: str) -> tuple[list[str], Columns | None]:
    """Those that need a vector; and if the method reads outlines, all that take part."""
    folder = run.extraction(wiki).path
    if not run.method.reads_outlines:
        return TITLES.read(folder, "title")["title"][: limit(run, wiki)].to_pylist(), None
    vocabulary = choose_vocabulary(folder, limit(run, wiki))
    main_count = vocabulary["main_spelling"].max(initial=-1) + 1
    return vocabulary["title"][:main_count].tolist(), vocabulary


def cost(run: Run, wiki: str) -> Cost:
    """Every title counts as new, though an earlier month may have left its vector."""
    titles = run.size(wiki).titles
    return Cost(8e-3 * titles, 3200 * titles)


STAGE = Stage(job, cost, recipe, build=build)
