"""Single parts against their alternatives: the search, and the tree scorer."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.mirrors import wikis_of
from secalign.learning.model import shipped_model
from secalign.methods.hub import search
from secalign.pipeline.runner import featured
from secalign.runtime.context import open_context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings

Rows = list[dict[str, Any]]


def _timed(work: Callable[[], Any], count: int) -> tuple[Any, float]:
    """Microseconds of processor time for each of `count`."""
    started = time.process_time()
    return work(), 1e6 * (time.process_time() - started) / count


def search_and_scorer(real: Path, work: Path) -> tuple[Rows, Rows]:
    """The real titles of six wikis, searched for among those of the other eighteen together."""
    with open_context(load_settings(workdir=work, dumps=str(real))) as context:
        directions = featured(context, Selection.parse(wikis_of(real)))
    wikis = list({way.source.wiki: way.wikis()[0] for way in directions}.values())
    queries = np.concatenate([wiki.points for wiki in wikis[2::4]])
    others = [wiki for wiki in wikis if wiki not in wikis[2::4]]
    bonus = np.concatenate([wiki.bonus for wiki in others])
    order = np.argsort(-bonus, kind="stable")
    vectors, bonus = np.concatenate([wiki.points for wiki in others])[order], bonus[order]
    index = search.build_index(vectors)
    searches, neighbours = [], {"Common titles": search.THOROUGH, "Rare titles": search.QUICK}
    for name, effort in neighbours.items():
        given = queries, vectors, bonus
        (true, scores), exact = _timed(
            partial(search.exactly, *given, effort.neighbours), len(queries)
        )
        (found, _), indexed = _timed(partial(search.by_index, *given, index, effort), len(queries))
        is_found = (true[:, :, None] == found[:, None, :]).any(axis=2)
        searches.append(
            {
                "As for": name,
                "Titles searched": f"{len(vectors):,}",
                "Exact over index, in time": f"{exact / indexed:.1f}",
                "Recall: the best": f"{is_found[:, 0].mean():.3f}",
                "Cosine above 0.7": f"{is_found[scores - bonus[true] > 0.7].mean():.3f}",
                "All": f"{is_found.mean():.3f}",
            }
        )
    way = max(directions, key=lambda way: way.weight)
    model = shipped_model("hub")
    matrix = way.method.matrix(way.candidates(*way.wikis()), *way.wikis(), model.features)
    _, ours = _timed(lambda: model.forest.scores(matrix), len(matrix))
    _, theirs = _timed(
        lambda: model.booster.predict(matrix, raw_score=True, num_threads=1), len(matrix)
    )
    return searches, [
        {"Candidates": f"{len(matrix):,}", "LightGBM over ours, in time": f"{theirs / ours:.1f}"}
    ]
