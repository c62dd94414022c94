"""A toy stage, whose output is a feature: in how many of the run's wikis each title stands."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from secalign.methods.method import Feature
from secalign.stages import embed
from secalign.stages.stage import Cost, Job, Recipe, Run, Stage
from secalign.store.npy import write_arrays


def job(run: Run, wiki: str) -> Job:
    output = run.artifact("census", wiki)

    def count(wikis, scratch):
        titles = {name: replace(one).titles["title"] for name, one in wikis.items()}
        holders = Counter(title for own in titles.values() for title in own)
        with output.build(scratch) as draft:
            write_arrays(draft.path, {"wikis": np.array([holders[t] for t in titles[wiki]])})

    wikis = {name: embed.opened(run, name, run.method.wiki_type) for name in run.wikis}
    return Job(wiki, output, partial(count, wikis, run.context.scratch))


def is_english(run: Run, wiki: str) -> bool:
    return wiki == "enwiki"


def is_not_english(run: Run, wiki: str) -> bool:
    return wiki != "enwiki"


STAGE = Stage(
    job,
    cost=lambda run, wiki: Cost(disk_bytes=1234),
    recipe=lambda run, wiki: Recipe(version=1),
    reads=lambda run, wiki: run.wikis,
)
FEATURE = Feature(
    "target_wikis",
    "spelling",
    compute=lambda rows, source, target: target.arrays("census")["wikis"][rows["target"]],
)
