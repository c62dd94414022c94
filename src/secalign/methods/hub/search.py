"""Each title's nearest titles in another wiki: exactly among few, and by an index among many."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


class Effort(NamedTuple):
    neighbours: int
    probes: int  # lists of the index
    shortlist: int  # of those found there, to be compared exactly


# A large wiki's rare titles are most of the work, and their far neighbours never pass the floor.
COMMON_TITLES, THOROUGH, QUICK = 12_000, Effort(16, 24, 40), Effort(6, 8, 12)
EXACT_TITLES = 4_096  # a wiki with no more than this has no index
_EXACT_PRODUCTS = 2**26
_ALWAYS_COMPARED = 256  # the most used titles, which the index must never miss
_QUERIES_AT_ONCE = 2**9


def _faiss() -> Any:
    import faiss

    faiss.omp_set_num_threads(1)  # Spark runs a worker on each core
    return faiss


def products(left: np.ndarray, right: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """`left[i] · right[j]` for each pair of row numbers, without copying any row."""
    faiss, found = _faiss(), np.empty(i.shape, np.float32)
    given = [
        np.ascontiguousarray(array, kind)
        for pair in ((left, i), (right, j))
        for array, kind in zip(pair, (np.float32, np.int64), strict=True)
    ]
    if i.size:
        assert 0 <= i.min() <= i.max() < len(left) and 0 <= j.min() <= j.max() < len(right)
        pointers = map(faiss.swig_ptr, (*given, found))
        faiss.pairwise_indexed_inner_product(left.shape[1], i.size, *pointers)
    return found


def build_index(vectors: np.ndarray) -> np.ndarray:
    """An inverted file of 4-bit product codes, serialised. Training is seeded."""
    count, dimensions = vectors.shape
    if count <= EXACT_TITLES or dimensions % 2:
        return np.empty(0, np.uint8)
    faiss, lists = _faiss(), int(1.5 * count**0.5)
    recipe = f"IVF{lists},PQ{dimensions // 2}x4fs"
    index = faiss.index_factory(dimensions, recipe, faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.min_points_per_centroid, index.pq.cp.niter = 6, 1, 4
    index.train(vectors[:: max(1, count // (40 * lists))])
    index.add(vectors)
    return faiss.serialize_index(index)


def nearest(
    queries: np.ndarray, vectors: np.ndarray, bonus: np.ndarray, index: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each run of queries: its start, and for each query ids and scores, best first.

    A score is the cosine plus the title's bonus. Queries come most used first.
    """
    is_exact = not len(index) or len(queries) * len(vectors) <= _EXACT_PRODUCTS
    for start, stop, effort in ((0, COMMON_TITLES, THOROUGH), (COMMON_TITLES, None, QUICK)):
        if len(some := queries[start:stop]) and is_exact:
            yield start, *exactly(some, vectors, bonus, effort.neighbours)
        elif len(some):
            yield start, *by_index(some, vectors, bonus, index, effort)


def closest(queries: np.ndarray, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """By cosine alone, with an index of its own if that pays."""
    bonus = np.zeros(len(vectors), np.float32)
    if len(queries) * len(vectors) <= _EXACT_PRODUCTS or not len(index := build_index(vectors)):
        return exactly(queries, vectors, bonus, count)
    return by_index(queries, vectors, bonus, index, QUICK._replace(neighbours=count))


def exactly(
    queries: np.ndarray, vectors: np.ndarray, bonus: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    count = min(count, len(vectors))
    if not count or not len(queries):
        return np.empty((len(queries), count), int), np.empty((len(queries), count), np.float32)
    faiss, ones = _faiss(), np.ones(len(queries), np.float32)
    sides = np.column_stack([queries, ones]), np.column_stack([vectors, bonus])
    scores, ids = faiss.knn(*sides, count, faiss.METRIC_INNER_PRODUCT)
    return ids, scores


def by_index(
    queries: np.ndarray,
    vectors: np.ndarray,
    bonus: np.ndarray,
    serialised: np.ndarray,
    effort: Effort,
) -> tuple[np.ndarray, np.ndarray]:
    index = _faiss().deserialize_index(np.array(serialised))
    index.nprobe = effort.probes
    common = slice(_ALWAYS_COMPARED)
    ids, scores = exactly(queries, vectors[common], bonus[common], effort.neighbours)
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        some = slice(start, start + _QUERIES_AT_ONCE)
        found = index.search(queries[some], effort.shortlist)[1]
        true = np.einsum("qnd,qd->qn", vectors[found], queries[some]) + bonus[found]
        true[found < _ALWAYS_COMPARED] = -np.inf
        every_id, every_score = np.hstack([ids[some], found]), np.hstack([scores[some], true])
        best = np.argsort(-every_score, axis=1, kind="stable")[:, : effort.neighbours]
        ids[some] = np.take_along_axis(every_id, best, 1)
        scores[some] = np.take_along_axis(every_score, best, 1)
    return ids, scores
