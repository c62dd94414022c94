"""The contents stage: one wiki's sections with their topics, as a table."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import expand, is_first
from secalign.release.results import Results
from secalign.runtime.context import Context
from secalign.stages import publishing
from secalign.stages.stage import Cost, Job, Run, Stage
from secalign.store.artifact import Artifact
from secalign.store.tables import ARTICLES, HEADINGS, OUTLINES, Table
from secalign.store.workdir import WikiRef
from secalign.wikitext.spelling import spelling_key

VERSION = 1
CONTENTS = Table.of(
    "contents",
    item=pa.string(),
    article=pa.string(),
    position=pa.int32(),
    parent=pa.int32(),
    heading=pa.string(),
    level=pa.int8(),
    size=pa.int32(),
    prose=pa.int32(),
    topic=pa.int64(),
    appendix=pa.bool_(),
)


def listing(context: Context, out: Path, ref: WikiRef) -> Job:
    with Results(out) as results, results.topics():
        inputs = {"extract": [ref.key], "export": results.fingerprint([ref.wiki])}
    workdir = context.workdir
    output = workdir.artifact("contents", ref.wiki, VERSION, inputs)
    make = partial(_list, ref.wiki, workdir.extraction(ref).path, out, output, context.scratch)
    return Job(ref.wiki, output, make)


def _list(wiki: str, extraction: Path, out: Path, output: Artifact, scratch: Path) -> None:
    headings = HEADINGS.read(extraction, "title")["title"].combine_chunks()
    articles = ARTICLES.read(extraction).sort_by("item").combine_chunks()
    known_items = articles["item"].to_numpy()
    with Results(out) as results, results.topics() as topics:
        members = topics.topics_of(wiki)
    with output.build(scratch) as draft, CONTENTS.writer(draft.path) as writer:
        count, last, carried = 0, 0, 0
        for batch in OUTLINES.batches(
            extraction, "item", "title", "parent", "level", "size", "prose"
        ):
            items, ids, parents = (batch[name].to_numpy() for name in ("item", "title", "parent"))
            nth = expand(np.diff(np.flatnonzero(is_first(items)), append=len(items)))[1]
            position = 1 + nth + carried * (items == last)
            last, carried, count = items[-1], position[-1], count + len(items)
            used, which = np.unique(ids, return_inverse=True)
            titles = headings.take(pa.array(used, mask=used < 0))
            found = [
                members.get(spelling_key(t or "", wiki), (None, None)) for t in titles.tolist()
            ]
            columns = {
                "item": [f"Q{item}" for item in items.tolist()],
                "article": articles["title"].take(np.searchsorted(known_items, items)),
                "position": position,
                "parent": pa.array(parents + 1, pa.int32(), mask=parents < 0),
                "heading": titles.take(which),
                "topic": pa.array([topic for topic, _ in found], pa.int64()).take(which),
                "appendix": pa.array([is_one for _, is_one in found], pa.bool_()).take(which),
            }
            same = {name: batch[name] for name in ("level", "size", "prose")}
            writer.write_table(CONTENTS.build(columns | same))
        draft.counts = {"rows": count}


def job(run: Run, wiki: str) -> Job:
    if publishing.is_outdated(run, wiki):
        return publishing.left(run, wiki)
    return listing(run.context, run.settings.out, run.ref(wiki))


def is_aligned(run: Run, wiki: str) -> bool:
    return wiki in run.selection.wikis


def conclude(run: Run) -> None:
    publishing.publish_tables(run, CONTENTS)


def cost(run: Run, wiki: str) -> Cost:
    sections = run.size(wiki).sections
    return Cost(0.1 + 4e-6 * sections, 60 * sections)


STAGE = Stage(job, cost, conclude=conclude)
