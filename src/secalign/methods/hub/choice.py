"""Which wikis are the hubs."""

from collections.abc import Collection, Mapping

import numpy as np

from secalign.methods.hub.siblings import Hub, Siblings
from secalign.methods.hub.space import Space, encoder_fit
from secalign.store.vocabulary import OutlinedWiki
from secalign.wikimedia.wikis import wikis_in

MAX_HUBS = 8
LEAST_ARTICLES = 20
LEAST_FIT = 0.2
GOOD_FIT = 0.5  # of wikis that stand in for preferred ones
# Large wikis, mostly written by hand, in languages that LaBSE knows well; the best first.
_CODES = "en fr de es it ru ja pl nl pt zh sv uk ca cs ar fa ko id tr fi hu he ro no vi simple"
PREFERRED = [f"{code}wiki" for code in _CODES.split()]
SMALL_HUB = "simplewiki"
_SURVEYED_SECTIONS = 8_000


def in_order(wikis: Collection[str]) -> list[str]:
    """The best first. Results depend on the hubs' order, so there is only this one."""
    large, medium = wikis_in("large"), wikis_in("medium")
    others = sorted(wikis, key=lambda wiki: (wiki not in large, wiki not in medium, wiki))
    return list(dict.fromkeys([*(wiki for wiki in PREFERRED if wiki in wikis), *others]))


def possible_hubs(wikis: Collection[str]) -> list[str]:
    """Without any preferred wiki, the others stand in."""
    return in_order([wiki for wiki in wikis if wiki in PREFERRED] or wikis)


def in_one_space(wikis: Mapping[str, OutlinedWiki]) -> tuple[Space, dict[str, Hub]]:
    space = Space.of([wiki.vectors for wiki in wikis.values()])
    return space, {name: Hub(wiki, space.own(wiki.vectors)) for name, wiki in wikis.items()}


def survey(hubs: Mapping[str, Hub]) -> dict[str, float]:
    """How well the encoder serves each, as the others see it."""
    fits = {}
    for name, hub in hubs.items():
        others = [other for other in hubs.values() if other is not hub]
        blind = Siblings(hub.wiki, others, _SURVEYED_SECTIONS).contexts(0 * hub.vectors, rounds=3)
        fits[name] = encoder_fit(blind, hub.vectors)
    return fits


def well_served(wikis: Mapping[str, OutlinedWiki], fits: Mapping[str, float]) -> list[str]:
    """If no two agree, the one whose titles the encoder tells apart best."""

    def variety(name: str) -> float:
        some = np.asarray(wikis[name].vectors[:1000], np.float32)
        return round(float(some.var(axis=0).sum()), 1) if len(some) else 0

    return [name for name in wikis if fits[name] >= LEAST_FIT] or [max(wikis, key=variety)]
