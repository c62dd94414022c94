"""The contents stage: one wiki's sections with their topics, as a table."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import expand, is_first
from secalign.release.results import Results, known_wiki
from secalign.release.topic_file import TopicFile, of_section
from secalign.runtime.context import Context
from secalign.stages import publishing
from secalign.stages.stage import Cost, Job, Run, Stage
from secalign.stages.topics.outlines import batches, is_closing
from secalign.store.artifact import Artifact
from secalign.store.tables import ARTICLES, HEADINGS, Table
from secalign.store.vocabulary import OutlinedWiki
from secalign.store.wiki import Embedding
from secalign.store.workdir import WikiRef

VERSION = 2
_DESCRIBED = "topic", "appendix", "topic_name", "topics", "top_topics"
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
    wiki=pa.string(),
    topic_name=pa.string(),
    topics=pa.list_(pa.int64()),
    top_topics=pa.list_(pa.int64()),
)


def listing(context: Context, out: Path, ref: WikiRef, names_in: str | None = None) -> Job:
    with Results(out) as results, results.topics() as topics:
        inputs = {"extract": [ref.key], "export": results.fingerprint([ref.wiki])}
        language = known_wiki(names_in, topics.wikis, topics.path) if names_in else "enwiki"
    workdir = context.workdir
    output = workdir.artifact("contents", ref.wiki, VERSION, inputs, {"names_in": language})
    make = partial(
        _list,
        OutlinedWiki(ref.wiki, workdir.extraction(ref).path, Embedding(Path(), Path()), 0),
        out,
        language,
        output,
        context.scratch,
    )
    return Job(ref.wiki, output, make)


def _list(ref: OutlinedWiki, out: Path, language: str, output: Artifact, scratch: Path) -> None:
    wiki, headings = ref.name, HEADINGS.read(ref.extraction, "title")["title"].combine_chunks()
    articles = ARTICLES.read(ref.extraction).sort_by("item").combine_chunks()
    known_items, count = articles["item"].to_numpy(), 0
    with (
        Results(out) as results,
        results.topics() as topics,
        output.build(scratch) as draft,
        CONTENTS.writer(draft.path) as writer,
    ):
        described = lru_cache(maxsize=2**16)(partial(_described, topics, wiki, language))
        for batch in filter(len, batches(ref, "size")):
            items, ids, parents = (batch[name].to_numpy() for name in ("item", "title", "parent"))
            nth = expand(np.diff(np.flatnonzero(is_first(items)), append=len(items)))[1]
            kinds, which = np.unique(
                2 * ids.astype(np.int64) + is_closing(batch), return_inverse=True
            )
            titles = headings.take(pa.array(kinds // 2, mask=kinds < 0))
            found = zip(*map(described, titles.tolist(), (kinds % 2 > 0).tolist()), strict=True)
            columns = {
                name: pa.array(column, CONTENTS.schema.field(name).type).take(which)
                for name, column in zip(_DESCRIBED, found, strict=True)
            } | {
                "item": [f"Q{item}" for item in items.tolist()],
                "article": articles["title"].take(np.searchsorted(known_items, items)),
                "position": 1 + nth,
                "parent": pa.array(parents + 1, pa.int32(), mask=parents < 0),
                "heading": titles.take(which),
                "wiki": pa.repeat(wiki, len(items)),
            }
            same = {name: batch[name] for name in ("level", "size", "prose")}
            writer.write_table(CONTENTS.build(columns | same))
            count += len(items)
        draft.counts = {"rows": count}


def _described(
    topics: TopicFile, wiki: str, language: str, heading: str | None, is_closing: bool
) -> tuple[object, ...]:
    found = of_section(topics.senses(wiki, heading or ""), is_closing)
    if not found:
        return None, is_closing, None, [], []
    names = topics.names(found[0])
    tops = list(dict.fromkeys(map(topics.top, found)))
    return found[0], topics.traits(found[0])[0], names.get(language) or names.get(wiki), found, tops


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
