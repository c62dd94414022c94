"""Fit the networks that say which place of a target covers a part of a source."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from secalign.compare.candidates import Candidates
from secalign.compare.matches import Window, evidence_for
from secalign.compare.network import Network, Networks, stacked
from secalign.compare.token_vectors import Tokens
from secalign.learning.labels.article_pairs import (
    DEMOTED,
    KEPT,
    NOTHING,
    REMOVED,
    RENAMED,
    RUN_IN,
    ArticlePair,
    altered,
    excerpt,
    reshaped_source,
)
from secalign.release.schema import CONFIDENT

PARAMETERS = {
    "hidden": 16,
    "networks": 3,  # whose log-odds are averaged
    "penalty": 6.0,
    "steps": 130,
    "copies": 3,  # of each labelled pair
    "weight_of_copies": 0.2,
    "weight_of_translations": 1.0,
    "weight_of_siblings": 0.3,
    "excerpts": 2,  # of each labelled pair and each translation
    "weight_of_excerpts": 0.5,
}
_FATES = {KEPT: 12, RENAMED: 2, RUN_IN: 2, REMOVED: 3, DEMOTED: 1}
_OF_TRANSLATIONS = {KEPT: 5, RENAMED: 2, RUN_IN: 2, REMOVED: 3, DEMOTED: 1}
_OF_SIBLINGS = {KEPT: 3, RENAMED: 2, RUN_IN: 1, REMOVED: 2}
_LEAST_PROSE, _SURE_TITLE = 200, 0.7

CandidatesOf = Callable[[tuple[str, str]], Candidates]


class Example(NamedTuple):
    pair: ArticlePair
    weight: float


class _Choices(NamedTuple):
    matrix: np.ndarray  # a row for each labelled part and possible place
    is_right: np.ndarray
    part: np.ndarray
    nothing_is_right: np.ndarray  # a row for each part
    weight: np.ndarray


def examples(
    labelled: Sequence[ArticlePair],
    translated: Sequence[ArticlePair],
    unlabelled: Sequence[ArticlePair],
    candidates: CandidatesOf,
) -> Iterator[Example]:
    """The pairs and their altered copies."""
    draw, titles = random.Random(0), dict[str, list[str]]()
    for pair in (*labelled, *translated, *unlabelled):
        titles.setdefault(pair.wikis[1], []).extend(part.title for part in pair.target.parts)

    def copy(pair: ArticlePair, odds: dict[str, int]) -> ArticlePair:
        parts = pair.target.parts
        drawn = zip(parts, draw.choices([*odds], [*odds.values()], k=len(parts)), strict=True)
        fates = {part: fate for part, fate in drawn if fate != KEPT}
        fates = {part: fate for part, fate in fates.items() if fates.keys().isdisjoint(part.above)}
        return altered(pair, fates, titles[pair.wikis[1]], draw)

    for pair in labelled:
        yield Example(pair, 1)
        exact = _narrowed(pair, candidates(pair.wikis))
        for _ in range(int(PARAMETERS["copies"])):
            yield Example(copy(exact, _FATES), PARAMETERS["weight_of_copies"])
    for number, pair in enumerate(translated):
        pair = reshaped_source(pair, draw) if number % 3 == 0 else pair
        yield Example(copy(pair, _OF_TRANSLATIONS), PARAMETERS["weight_of_translations"])
    for pair in (*labelled, *translated) * int(PARAMETERS["excerpts"]):
        yield Example(excerpt(pair, draw), PARAMETERS["weight_of_excerpts"])
    for pair in unlabelled:
        if (pair := _by_titles(pair, candidates(pair.wikis))).right:
            yield Example(copy(pair, _OF_SIBLINGS), PARAMETERS["weight_of_siblings"])


def _by_titles(pair: ArticlePair, candidates: Candidates) -> ArticlePair:
    """Prose whose title the target surely has is taken to be there, to be found once altered."""
    links, right = candidates.links(pair.source.parts, pair.target.parts), {}
    for part in (part for part in pair.source.parts if part.prose > _LEAST_PROSE):
        named = {key for key, link in links[part.key].items() if link.strength > _SURE_TITLE}
        if found := {at for p in pair.target.parts if p.key in named for at in p.headings}:
            right[part.headings.start] = found
    return replace(pair, right=right)


def _narrowed(pair: ArticlePair, candidates: Candidates) -> ArticlePair:
    """Labels name top-level sections. Within those, a subsection with the title is the place."""
    links, right = candidates.links(pair.source.parts, pair.target.parts), dict(pair.right)
    for part in (part for part in pair.source.parts if part.above):
        covering = (pair.right_for(part) or pair.right_for(part.top) or set()) - {NOTHING}
        named = {key for key, link in links.get(part.key, {}).items() if link.strength > CONFIDENT}
        places = [
            place
            for place in pair.target.parts
            if place.above and place.key in named and place.headings.start in covering
        ]
        if places:
            right[part.headings.start] = {at for place in places for at in place.headings}
    return replace(pair, right=right)


def fit_networks(given: Sequence[Example], candidates: CandidatesOf, tokens: Tokens) -> Networks:
    return Networks(*(fit_rounds(seen(given, candidates, some)) for some in (tokens, None)))


def seen(
    given: Iterable[Example], candidates: CandidatesOf, tokens: Tokens | None
) -> list[tuple[Example, Window]]:
    found = []
    for example in given:
        source, target = example.pair.source, example.pair.target
        for side in (source, target):
            side.text = (side.text or tokens.text_of(side.headings)) if tokens else None
        links = candidates(example.pair.wikis).links(source.parts, target.parts)
        found += [(example, window) for window in evidence_for(source, target, links)]
    return found


def fit_rounds(windows: Sequence[tuple[Example, Window]]) -> list[Network]:
    """The first is kept simple, so that it errs on these examples as it will on others."""
    first = _fit_network(windows, 1, 1)
    later = [(example, window.after(first)) for example, window in windows]
    return [first, _fit_network(later, int(PARAMETERS["hidden"]), int(PARAMETERS["networks"]))]


def _fit_network(windows: Sequence[tuple[Example, Window]], hidden: int, count: int) -> Network:
    names = list(windows[0][1].evidence)
    given = _choices(windows, names)
    linear, inner, output = zip(*(_fit_one(given, hidden, n) for n in range(count)), strict=True)
    return Network(names, np.mean(linear, axis=0), np.hstack(inner), np.hstack(output) / count)


def _choices(windows: Iterable[tuple[Example, Window]], names: list[str]) -> _Choices:
    rows, is_right, parts = [], [], []
    for (pair, weight), window in windows:
        matrix, places = stacked(window.evidence, names), window.theirs.parts
        for row, part in enumerate(window.ours.parts):
            right, possible = pair.right_for(part) or set(), window.is_possible[row]
            covers = np.array([not right.isdisjoint(place.headings) for place in places])
            if NOTHING in right or covers[possible].any():
                rows.append(matrix[row, possible])
                is_right.append(covers[possible])
                parts.append((NOTHING in right, weight))
    owner = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return _Choices(np.concatenate(rows), np.concatenate(is_right), owner, *np.array(parts).T)


def _fit_one(given: _Choices, hidden: int, seed: int) -> tuple[np.ndarray, ...]:
    """The weights under which the right choices are likeliest."""
    matrix, width, parts = given.matrix, given.matrix.shape[1], len(given.weight)
    means = np.r_[matrix[:, :-1].mean(axis=0), 0].astype(np.float32)
    centred = matrix - means

    def split(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        flat = flat.astype(np.float32)
        return flat[hidden:].reshape(width, hidden + 1), flat[:hidden]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        first, output = split(flat)
        units = centred @ first
        units[:, 1:].clip(0, out=units[:, 1:])
        second = np.r_[np.float32(1), output]
        odds = np.exp((units @ second).clip(-30, 30), dtype=float)
        every = 1 + np.bincount(given.part, odds, parts)
        right = given.nothing_is_right + np.bincount(given.part, odds * given.is_right, parts)
        slope = (given.weight / every)[given.part] - given.is_right * (given.weight / right)[
            given.part
        ]
        slope = (slope * odds).astype(np.float32)
        of_output = (slope @ units)[1:]
        of_first = centred.T @ ((units != 0) * slope[:, None]) * second
        penalised = flat * (np.arange(len(flat)) < len(flat) - hidden - 1)
        value = (
            given.weight @ np.log(every / right) + PARAMETERS["penalty"] / 2 * penalised @ penalised
        )
        return value, np.r_[of_output, of_first.ravel()] + PARAMETERS["penalty"] * penalised

    start = np.random.default_rng(seed).normal(0, 0.3, hidden + width * (hidden + 1))
    options = {"maxiter": PARAMETERS["steps"]}
    first, output = split(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
    first[-1] -= means @ first
    return first[:, 0], first[:, 1:], output
