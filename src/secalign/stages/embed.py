"""The embed stage: a matrix of each wiki's titles' vectors. Only new titles meet the encoder."""

from collections.abc import Sequence

import numpy as np

from secalign.runtime import encoder
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.tables import TITLES
from secalign.store.vectors import PROBE

VERSION = 1
VECTORS = "vectors.npy"


@once_per_run
def artifact(run: Run, wiki: str) -> Artifact:
    key, settings = run.ref(wiki).key, {"encoder": run.encoder, "max_titles": run.size(wiki).titles}
    return run.context.workdir.artifact("embed", wiki, VERSION, key, settings)


def job(run: Run, wiki: str) -> Job:
    return Job(wiki, artifact(run, wiki))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """For all wikis at once, so that the encoder loads once."""
    with encoder.open_store(run.context) as store:
        new = {job.name: store.lacking(_titles(run, job.name)) for job in jobs}
        encoder.fill(run.context, store, set().union(*new.values()))
        for wiki, embedded in new.items():
            titles = _titles(run, wiki)
            with artifact(run, wiki).build(run.context.scratch) as draft:
                np.save(draft.path / VECTORS, store.matrix([PROBE, *titles])[1:])
                draft.counts = {"titles": len(titles), "embedded": len(embedded)}
    return {}


def _titles(run: Run, wiki: str) -> list[str]:
    column = TITLES.read(run.extraction(wiki).path, "title")["title"]
    return column[: run.size(wiki).titles].to_pylist()


def cost(run: Run, wiki: str) -> Cost:
    """Every title counts as new, though an earlier month may have left its vector."""
    titles = run.size(wiki).titles
    return Cost(8e-3 * titles, 3700 * titles)


STAGE = Stage(job, cost, build)
