"""Which sections of an article its counterpart in another language lacks."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from secalign.results.records import Alignment, Comparison, GeneratedTitle, SectionMatch
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.scanner import Scanner
from secalign.wikitext.spelling import spelling_key

# Far below cxserver's 0.6: that both titles stand in this one pair of articles is evidence too.
MATCH_THRESHOLD = 0.3
# The older methods, whose answers have no level, estimate the rarer event that labels list one.
LISTED_MATCH_THRESHOLD = 0.05
MAX_GENERATED = 100

Lookup = Callable[[str], list[Alignment]]


def compare(wikitexts: dict[str, str], forwards: Lookup, backwards: Lookup) -> Comparison:
    """`wikitexts` has the source wiki first. The likeliest pairs are joined first."""
    sources, targets = (_titles(wiki, wikitext) for wiki, wikitext in wikitexts.items())
    source_key, target_key = (partial(spelling_key, wiki=wiki) for wiki in wikitexts)
    offers = {title: forwards(title) for title in sources}
    returns = {title: backwards(title) for title in targets}
    likelihood = _likelihoods(offers, returns, source_key, target_key)
    places = defaultdict(list)
    for j, title in enumerate(targets):
        places[target_key(title)].append(j)
    pairs = []
    for i, title in enumerate(sources):
        # Names and dates are often the same in both languages, and too rare to have been aligned.
        rivals = {target_key(title): None} | likelihood[source_key(title)]
        for key, probability in rivals.items():
            if strength := max(probability or 0, 0.5 * (key == target_key(title))):
                pairs += [(-strength, abs(i - j), i, j, probability) for j in places[key]]

    joined: dict[int, SectionMatch] = {}
    unjoined = dict(enumerate(targets))
    for _, _, i, j, probability in sorted(pairs, key=lambda pair: pair[:4]):
        if i not in joined and j in unjoined:
            joined[i] = SectionMatch(sources[i], unjoined.pop(j), None, probability)

    def suggest(title: str) -> SectionMatch:
        best = next(
            (offer for offer in offers[title] if not places[target_key(offer.target)]), None
        )
        if not best:
            return SectionMatch(title, None, None, None)
        return SectionMatch(title, None, best.target, best.probability, pattern=best.pattern)

    sections = (joined.get(i) or suggest(title) for i, title in enumerate(sources))
    return Comparison(tuple(sections), tuple(unjoined.values()))


def with_generated(
    compared: Comparison,
    translate: Callable[[list[str]], list[list[GeneratedTitle]]],
    threshold: float,
) -> Comparison:
    """Generated titles in place of the suggestions that don't pass the threshold."""
    weak = [s for s in compared.missing if s.probability is None or s.probability <= threshold]
    weak = weak[:MAX_GENERATED]
    better = {
        section: SectionMatch(section.source, None, found[0].target, None, generated=True)
        for section, found in zip(weak, translate([s.source for s in weak]), strict=True)
        if found
    }
    return replace(compared, sections=tuple(better.get(s, s) for s in compared.sections))


def _likelihoods(
    offers: dict[str, list[Alignment]],
    returns: dict[str, list[Alignment]],
    source_key: Callable[[str], str],
    target_key: Callable[[str], str],
) -> dict[str, dict[str, float]]:
    """By the keys of source and target title, the higher probability of the two directions."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    pairs = [(title, a.target, a) for title in offers for a in offers[title]]
    pairs += [(a.target, title, a) for title in returns for a in returns[title]]
    for source, target, answer in sorted(pairs, key=lambda pair: pair[2].probability):
        if answer.probability >= (MATCH_THRESHOLD if answer.level else LISTED_MATCH_THRESHOLD):
            found[source_key(source)][target_key(target)] = answer.probability
    return found


def _titles(wiki: str, wikitext: str) -> list[str]:
    sections = Scanner(bundled_site(wiki)).article_sections(wikitext, f"The {wiki} article")
    return [section.title for section in sections]
