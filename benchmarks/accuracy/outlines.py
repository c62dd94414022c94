"""Outlines for articles that exist: how many of five recommended titles their editors wrote."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from secalign.outline.recommending import recommended
from secalign.outline.target_titles import Titles
from secalign.outline.votes import Ballot
from secalign.release.coverage import siblings
from secalign.release.outline_file import OutlineFile
from secalign.release.results import Results
from secalign.release.topic_file import TopicFile

# The weights are fitted to the other wikis.
TESTED = "frwiki", "gdwiki", "kkwiki", "mwlwiki", "ruwiki", "ukwiki"
_TESTED_ARTICLES, _FITTED_ARTICLES, _ASKED, _LEAST_SIBLINGS = 200, 60, 5, 2

Hidden = tuple[set[str], Ballot, Titles]  # with the keys of its top-level titles, appendices aside


def _with_siblings(results: Results, topics: TopicFile) -> dict[str, list[int]]:
    """Each wiki's items, in a fixed random order."""
    items = {}
    for wiki in topics.wikis:
        with OutlineFile(results.folder, wiki) as outlines:
            items[wiki] = outlines.column("SELECT item FROM _articles WHERE length(headings)")
    wikis = Counter(item for own in items.values() for item in own)
    return {
        wiki: sorted(
            (n for n in own if wikis[n] > _LEAST_SIBLINGS), key=lambda n: zlib.crc32(b"%d" % n)
        )
        for wiki, own in items.items()
    }


def _hidden(out: Path, are_tested: bool) -> Iterator[Hidden]:
    def of_wiki(titles: Titles, items: list[int]) -> Iterator[Hidden]:
        for item in items:
            articles = dict(siblings(results.folder, topics, item))
            if written := {
                titles.key(heading.title)
                for heading, own in zip(*articles[titles.wiki][1:], strict=True)
                if heading.parent is None and not titles.is_appendix(own)
            }:
                yield written, Ballot(articles, titles), titles

    with Results(out) as results, results.topics() as topics:
        for wiki, items in _with_siblings(results, topics).items():
            if (wiki in TESTED) == are_tested:
                with Titles(results, topics, wiki) as titles:
                    count = _TESTED_ARTICLES if are_tested else _FITTED_ARTICLES
                    yield from islice(of_wiki(titles, items), count)


def _answers(ballot: Ballot) -> dict[str, list[str]]:
    candidates = [one for one in ballot.by_title.values() if not one.title.is_appendix]
    counted = sorted(
        candidates, key=lambda s: -ballot.share(v for v in s.votes if v.rank) * s.title.uses**0.3
    )
    english = sorted(
        (vote.at, one.title.text)
        for one in candidates
        for vote in one.votes
        if (vote.wiki, vote.is_top, vote.rank) == ("enwiki", True, 1)
    )
    chosen = recommended(ballot.subjects(), len(ballot.voters), _ASKED)
    return {
        "`outline --limit 5`": [one.title.text for one in chosen],
        "Votes added up, synonyms too": [one.title.text for one in counted],
        "The English outline, looked up": [text for _, text in english],
    }


def scores(out: Path) -> Iterator[dict[str, Any]]:
    """Exact hits, over the most that were possible."""
    hits, possible = defaultdict(list), []
    for written, ballot, titles in _hidden(out, are_tested=True):
        possible.append(min(len(written), _ASKED))
        for name, found in _answers(ballot).items():
            hits[name].append(len(written & set(map(titles.key, found[:_ASKED]))))
    for name, own in hits.items():
        yield {
            "Method": name,
            "Articles": f"{len(own):,}",
            "Score": f"{sum(own) / sum(possible):.3f}",
        }


def fit_weights(out: Path) -> dict[str, float]:
    """An article's own use of a title doesn't count, since a new article has none."""
    from sklearn.linear_model import LogisticRegression

    rows = [
        (ballot.terms(subject, uses), key in written, titles.wiki)
        for written, ballot, titles in _hidden(out, are_tested=False)
        for key, subject in ballot.by_title.items()
        if not subject.title.is_appendix and (uses := subject.title.uses - (key in written))
    ]
    terms, is_written, wikis = zip(*rows, strict=True)
    # Each wiki has an intercept of its own: how long its articles are changes no ranking.
    wiki = np.unique(wikis, return_inverse=True)[1]
    matrix = np.c_[[list(one.values()) for one in terms], np.eye(wiki.max() + 1)[wiki]]
    fitted = LogisticRegression(C=10, max_iter=500).fit(matrix, is_written)
    return dict(zip(terms[0], fitted.coef_[0].round(4).tolist(), strict=False))
