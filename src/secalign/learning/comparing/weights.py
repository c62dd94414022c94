"""The part of a model that compares articles: its networks, and the projection of its tokens."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from secalign.compare.article import Reader
from secalign.compare.layout import Layout
from secalign.compare.network import WEIGHTS, Networks
from secalign.compare.token_vectors import Tokens
from secalign.errors import SecalignError
from secalign.learning.comparing import network_fit
from secalign.learning.comparing.projection import fit_projection, token_vectors
from secalign.learning.labels import article_pairs
from secalign.learning.labels.article_pairs import FIT, TEST, ArticlePair, Covered
from secalign.learning.model import PROJECTION
from secalign.runtime.embeddings import Embeddings
from secalign.store.wikitexts import Wikitexts

LEAST_LABELLED = 100  # pairs of articles
_SIBLINGS_PER_WIKI, _MOST_SIBLINGS, _LEAST_CHARACTERS = 120, 2_500, 5_000
_EVERY = 5  # of the siblings, for the networks

Texts = Mapping[str, Wikitexts]


class Comparing(NamedTuple):
    networks: Networks
    projection: np.ndarray
    embeddings: str  # the digest of those that it projects

    def save(self, folder: Path) -> None:
        about = {"embeddings": self.embeddings, "parameters": network_fit.PARAMETERS}
        (folder / WEIGHTS).write_text(json.dumps(about | self.networks.as_json()) + "\n")
        np.save(folder / PROJECTION, self.projection)

    @classmethod
    def load(cls, folder: Path) -> "Comparing":
        try:
            stored = json.loads((folder / WEIGHTS).read_bytes())
            return cls(
                Networks.from_json(stored), np.load(folder / PROJECTION), stored["embeddings"]
            )
        except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
            raise SecalignError(
                f"{folder / WEIGHTS} or {PROJECTION} is damaged. Copy or train the model again."
            ) from error


def labelled_in(texts: Texts, half: str) -> Iterator[tuple[Covered, int]]:
    """The labelled pairs that these wikis have unchanged, each with its item."""
    for row in article_pairs.covered(half):
        if texts.keys() >= {row.source_language, row.target_language}:
            sides = texts[row.source_language], texts[row.target_language]
            item = sides[0].items([row.article]).get(row.article, 0)
            if row.is_of(*(side.article(item)[1] for side in sides)):
                yield row, item


def fit_comparing(
    texts: Texts,
    translated: Path | None,
    embeddings: Embeddings,
    candidates: network_fit.CandidatesOf,
) -> Comparing:
    reader = cache(lambda wiki: Reader(wiki, texts[wiki].items))

    def layout(wiki: str, item: int) -> Layout:
        return reader(wiki).read(texts[wiki].article(item)[1]).layout

    labelled = [
        article_pairs.labelled_pair(row, *(layout(wiki, item) for wiki in row[1:3]))
        for row, item in labelled_in(texts, FIT)
    ]
    translations: list[ArticlePair] = []
    for number, article in enumerate(article_pairs.translated_articles(translated, FIT)):
        if absent := sorted(article.keys() - texts.keys()):
            raise SecalignError(f"{translated} has articles of {absent[0]}. Add that to --wikis.")
        first, second = sorted(article, reverse=number % 2 == 1)
        translations += filter(
            None, [article_pairs.translated_pair(article, (first, second), reader)]
        )
    siblings = [
        ArticlePair((a, b), layout(a, item), layout(b, item), {}) for a, b, item in _siblings(texts)
    ]
    projection = fit_projection(embeddings, [(p.source, p.target) for p in siblings + translations])
    tokens = Tokens(embeddings.tokenizer, *token_vectors(embeddings, projection))
    examples = list(network_fit.examples(labelled, translations, siblings[::_EVERY], candidates))
    networks = network_fit.fit_networks(examples, candidates, tokens)
    return Comparing(networks, projection, embeddings.digest)


def _siblings(texts: Texts) -> Iterator[tuple[str, str, int]]:
    """Long articles that each wiki shares with the largest. None is among the labelled ones."""
    items = {wiki: texts[wiki].with_text() for wiki in sorted(texts)}
    largest = max(items, key=lambda wiki: len(items[wiki]))
    labelled = [item for half in (FIT, TEST) for _, item in labelled_in(texts, half)]
    for wiki in (wiki for wiki in items if wiki != largest):
        shared = np.setdiff1d(np.intersect1d(items[wiki], items[largest]), labelled).tolist()
        long = (
            (largest, wiki, item)
            for item in shared
            if all(len(texts[w].article(item)[1]) > _LEAST_CHARACTERS for w in (wiki, largest))
        )
        yield from islice(long, min(_SIBLINGS_PER_WIKI, _MOST_SIBLINGS // (len(items) - 1) + 1))
