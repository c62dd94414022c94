"""Fit a model's weights for comparing articles, on the answers that its own ranker gives."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from secalign.compare.candidates import Answering, Candidates
from secalign.digests import fingerprint
from secalign.learning.comparing import network_fit, weights
from secalign.learning.labels import article_pairs
from secalign.learning.model import Model
from secalign.progress import log
from secalign.release.records import Alignment
from secalign.runtime.embeddings import input_embeddings
from secalign.stages.directions import direction
from secalign.stages.score import best_rows
from secalign.stages.stage import Run, once_per_run
from secalign.store.wikitexts import Wikitexts, wikitexts_of
from secalign.wikitext.spelling import spelling_key


@contextmanager
def _opened(paths: dict[str, Path]) -> Iterator[weights.Texts]:
    with ExitStack() as stack:
        yield {wiki: stack.enter_context(closing(Wikitexts(path))) for wiki, path in paths.items()}


@once_per_run
def usable_texts(run: Run) -> dict[str, Path]:
    """The wikis' kept wikitext, if it holds enough of the labelled articles."""
    kept = {wiki: wikitexts_of(run.context.workdir, run.ref(wiki)) for wiki in run.wikis}
    paths = {wiki: artifact.path for wiki, artifact in kept.items() if artifact.is_ready()}
    with _opened(paths) as texts:
        count = len(list(weights.labelled_in(texts, article_pairs.FIT)))
    return paths if count >= weights.LEAST_LABELLED and run.method.doubting else {}


def fingerprints(run: Run, texts: dict[str, Path]) -> list[Any]:
    path = run.settings.translated
    labels = fingerprint([article_pairs.covered(article_pairs.FIT), network_fit.PARAMETERS])
    return [labels, path and run.context.workdir.digest(path), *(p.name for p in texts.values())]


def fit(run: Run, model: Model) -> weights.Comparing | None:
    paths = usable_texts(run)
    if not paths or not (embeddings := input_embeddings(run.settings.encoder)):
        log.info("The weights for comparing articles are the shipped model's.")
        return None
    log.info("Fitting the weights for comparing articles")
    answering = cache(lambda source, target: _answering(run, model, source, target))

    @cache
    def candidates(wikis: tuple[str, str]) -> Candidates:
        return Candidates(wikis, answering(*wikis), answering(*wikis[::-1]))

    with _opened(paths) as texts:
        return weights.fit_comparing(texts, run.settings.translated, embeddings, candidates)


def _answering(run: Run, model: Model, source: str, target: str) -> Answering:
    way = direction(run, source, target)
    ours, theirs = way.wikis()
    candidates = way.method.candidates(way.statistics(ours, theirs), ours, theirs, None)
    rows = best_rows(model, candidates, ours, theirs, run.settings.top, run.settings.floor)
    titles = ours.titles["title"][rows["source"]], theirs.titles["title"][rows["target"]]
    found = defaultdict(list)
    for rank, probability, title, answer in sorted(
        zip(rows["rank"].tolist(), rows["probability"].tolist(), *titles, strict=True)
    ):
        row = Alignment(title, answer, source, target, probability, rank)
        found[spelling_key(title, source)].append(row)
    return Answering(lambda title: found.get(spelling_key(title, source), ()))
