"""A toy stage: for each wiki, how many of its titles the run's other wikis have too."""

from functools import partial

from secalign.stages.stage import Cost, Job, Run, Stage
from secalign.store.tables import TITLES


def job(run: Run, wiki: str) -> Job:
    extractions = {name: run.extraction(name) for name in run.wikis}
    keys = {name: found.key for name, found in extractions.items()}
    output = run.context.workdir.artifact("census", wiki, 1, keys)

    def count(paths, scratch):
        titles = {name: set(TITLES.columns(path)["title"]) for name, path in paths.items()}
        with output.build(scratch) as draft:
            draft.counts = {"shared": len(titles.pop(wiki) & set().union(*titles.values()))}

    paths = {name: found.path for name, found in extractions.items()}
    return Job(wiki, output, partial(count, paths, run.context.scratch))


STAGE = Stage(job, lambda run, wiki: Cost(disk_bytes=1234))
