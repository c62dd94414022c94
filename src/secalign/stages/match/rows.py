"""Compare some shared articles, and write a row for each section of the source."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from secalign.compare.article import Article
from secalign.compare.comparer import Comparer
from secalign.compare.comparison import compare
from secalign.errors import SecalignError
from secalign.progress import progress_bar
from secalign.release.records import SectionMatch
from secalign.release.results import Results
from secalign.runtime.machine import on_one_core
from secalign.store.artifact import Artifact
from secalign.store.tables import Table
from secalign.store.wikitexts import Wikitexts

_SIDE = {
    "article": pa.string(),
    "heading": pa.string(),
    "level": pa.int8(),
    "start": pa.int32(),
    "end": pa.int32(),
    "size": pa.int32(),
    "topic": pa.int64(),
}
_IMAGE = dict.fromkeys(("name", "caption", "placement"), pa.string()) | {"wikis": pa.int32()}
MATCHES = Table.of(
    "matches",
    item=pa.string(),
    **{f"{side}_{name}": kind for side in ("source", "target") for name, kind in _SIDE.items()},
    source_section=pa.string(),
    target_section=pa.string(),
    state=pa.string(),
    confidence=pa.float64(),
    thin=pa.bool_(),
    suggestion=pa.string(),
    images=pa.list_(pa.struct(_IMAGE)),
    source_page_id=pa.int64(),
    target_page_id=pa.int64(),
    target_section_index=pa.int32(),
    target_images=pa.int32(),
    appendix=pa.bool_(),
)


class Sources(NamedTuple):
    out: Path
    wikis: tuple[str, str]
    texts: tuple[Path, Path]


def match_articles(given: Sources, items: np.ndarray, part: Artifact, scratch: Path) -> None:
    with (
        on_one_core(),
        Results(given.out) as results,
        Comparer(results, *given.wikis).hold() as comparer,
        closing(Wikitexts(given.texts[0])) as ours,
        closing(Wikitexts(given.texts[1])) as theirs,
        progress_bar("match", len(items), " articles") as bar,
        part.build(scratch) as draft,
    ):
        rows: list[dict[str, Any]] = []
        for item in items.tolist():
            bar.update()
            names, texts = zip(ours.article(item), theirs.article(item), strict=True)
            try:
                source, target = map(lambda r, t: r.read(t), comparer.readers, texts)
            except SecalignError:
                draft.dropped["article past a limit"] += 1
                continue
            both: dict[str, Any] = {
                "item": f"Q{item}",
                "source_article": names[0],
                "target_article": names[1],
            }
            both |= {"source_page_id": ours.page_id(item), "target_page_id": theirs.page_id(item)}
            compared = compare(source, target, comparer.candidates, comparer.weights.networks)
            placements = source.placements()
            for top in compared.sections:
                found = _rows(
                    top,
                    target,
                    placements,
                    lambda side, title: comparer.topics.of(given.wikis[side], title),
                )
                of_top: dict[str, Any] = {"source_section": top.source}
                of_top["appendix"] = comparer.topics.is_appendix(given.wikis[0], top.source)
                rows += (both | of_top | row for row in found)
        with MATCHES.writer(draft.path) as writer:
            writer.write_table(pa.Table.from_pylist(rows, MATCHES.schema))
        draft.counts = {"articles": len(items), "rows": len(rows)}


def _rows(
    one: SectionMatch,
    target: Article,
    placements: Mapping[str, str],
    topic: Callable[[int, str], int | None],
) -> Iterator[dict[str, Any]]:
    """An image goes with the innermost section that has it."""
    heading, below = (
        one.subsection or one.target,
        {n for sub in one.subsections for n in sub.images},
    )
    images = zip(one.images, one.captions, strict=True)
    top = target.layout.tops[one.target_position - 1] if one.target_position else None
    yield {
        "source_heading": one.source,
        "source_level": one.level,
        **dict(zip(("source_start", "source_end"), one.source_span or (), strict=False)),
        "source_size": one.source_size,
        "source_topic": topic(0, one.source),
        "target_heading": heading,
        "target_level": one.target_level,
        **dict(zip(("target_start", "target_end"), one.target_span or (), strict=False)),
        "target_size": one.target_size,
        "target_topic": topic(1, heading) if heading else None,
        "target_section": one.target,
        "state": one.state,
        "confidence": one.confidence,
        "thin": one.thin,
        "suggestion": one.suggestion,
        "images": [
            {"name": name, "caption": text or None, "placement": placements[name]}
            for name, text in images
            if name not in below
        ],
        "target_section_index": top and target.section_index(top),
        "target_images": top and len(target.image_names(top)),
    }
    for sub in one.subsections:
        yield from _rows(sub, target, placements, topic)
