"""What each title's sections hold, and which title a wiki usually gives a job such as footnotes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns, rows_or_zeros, unit
from secalign.methods.hub.articles import holdings_of, with_ancestors
from secalign.methods.hub.constants import PLACING
from secalign.store.vocabulary import OutlinedWiki
from secalign.wikitext.holdings import Holds

JOBS = [Holds.FOOTNOTES, Holds.RELATED_PAGES, Holds.OUTSIDE_LINKS]
_HALF_SURE = 3  # sections, at which what they hold is half believed
_SURELY_USUAL, _SURELY_DOING, _SELDOM = 0.6, 0.5, 0.03


def held(wiki: OutlinedWiki) -> np.ndarray:
    """For each title and each of `Holds`, the number of its sections that hold that."""
    counts = np.zeros((wiki.main_count, len(Holds)), np.float32)
    for batch in wiki.article_batches("item", "title", "depth", "parent", *wiki.holds_column):
        section, kind, share = _shares(batch)
        title = wiki.ids_of(batch["title"].to_numpy())[section]
        np.add.at(counts, (title[title >= 0], kind[title >= 0]), share[title >= 0])
    return counts


def _shares(outlines: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A section with no content of its own holds what its subsections do, in equal shares."""
    holds, (row, section) = holdings_of(outlines), with_ancestors(outlines)
    has_content = holds > Holds.TEMPLATES
    is_lent = ~has_content[section] & has_content[row]
    is_own = (row == section) & (np.bincount(section, is_lent, len(holds)) == 0)[section]
    row, section = row[is_lent | is_own], section[is_lent | is_own]
    return section, holds[row], (1 / np.bincount(section)[section]).astype(np.float32)


def _shares_of(counts: np.ndarray) -> np.ndarray:
    """Blank sections say nothing."""
    shown = counts * (np.arange(len(Holds)) != Holds.NOTHING)
    return shown / np.maximum(shown.sum(axis=1, keepdims=True), 1e-6)


def _of_the_most(done: np.ndarray) -> np.ndarray:
    return (done / (done.max(axis=0, initial=0) + _HALF_SURE)).astype(np.float32)


def _pull(counts: np.ndarray) -> np.ndarray:
    """Near 1 for the title that does a job most often and most purely."""
    return _of_the_most(counts[:, JOBS] * _shares_of(counts)[:, JOBS] ** 0.5) ** 3


def job_vectors(hubs: Sequence[tuple[OutlinedWiki, np.ndarray]]) -> np.ndarray:
    """For each job, the direction of the hubs' usual titles for it."""
    pulled = [_pull(held(wiki)[: len(own)]).T @ np.asarray(own, np.float32) for wiki, own in hubs]
    return unit(np.sum(pulled, axis=0))


def job_contexts(wiki: OutlinedWiki, counts: np.ndarray) -> np.ndarray:
    """As if the usual titles had matched the hubs', which takes no sibling."""
    return PLACING.job_support * _pull(counts) @ wiki.arrays("hubs")["jobs"]


def profile(wiki: OutlinedWiki, counts: np.ndarray, points: np.ndarray) -> Columns:
    """`doing` is how surely a title stands for each job, and `usual` is near 1 for the one that
    does most of it. Lists of births look like related pages, so there its meaning must agree."""
    shares, shown = _shares_of(counts), counts[:, Holds.NOTHING + 1 :].sum(axis=1)
    seen = counts[:, JOBS] * (counts[:, JOBS] == counts[:, JOBS].max(axis=1, keepdims=True))
    doing = shares[:, JOBS] * (seen / (seen + _HALF_SURE))
    related = JOBS.index(Holds.RELATED_PAGES)
    agreement = np.maximum(points @ wiki.arrays("hubs")["jobs"][related], 0) ** 2
    doing[:, related] *= rows_or_zeros(agreement, np.arange(len(doing)))
    return {
        "holdings": shares.astype(np.float16),
        "shown": (shown / (shown + _HALF_SURE)).astype(np.float32),
        "doing": doing.astype(np.float32),
        "usual": _of_the_most(wiki.titles["uses"][: len(counts), None] * doing),
    }


def leading(placed: Columns) -> np.ndarray:
    """For each placed title and job, whether it is the wiki's usual title for that."""
    usual = placed["usual"][: len(placed["own"])]
    return (usual == usual.max(axis=0, initial=0)) & (usual > _SURELY_USUAL)


def shows_links(placed: Columns) -> bool:
    """Where a dump's markup was stripped, a title that shows no job may do one all the same."""
    return bool(leading(placed)[:, JOBS.index(Holds.RELATED_PAGES)].any())


def of_pairs(source: OutlinedWiki, target: OutlinedWiki, i: np.ndarray, j: np.ndarray) -> Columns:
    """Each is 0 where nothing is known."""
    ours, theirs, uses = source.placement, target.placement, target.titles["uses"]
    own, other = (_by_kind(side["holdings"], at) for side, at in ((ours, i), (theirs, j)))
    known = ours["shown"][i], theirs["shown"][j]
    usual, doing, leads = (
        [_by_kind(table, at) for table, at in zip(both, (i, j), strict=True)]
        for both in (
            (ours["usual"], theirs["usual"]),
            (ours["doing"], theirs["doing"]),
            (leading(ours), leading(theirs)),
        )
    )
    is_seldom = uses[j] < _SELDOM * (uses[: target.placed_count] @ leading(theirs))[:, None]
    does = (leads[0] > 0) | (doing[0] > _SURELY_DOING)
    return {
        "goes_first": (does & (leads[1] > 0)).any(axis=0),
        # Between usual titles nothing else is first. For "Notes", an established title may be.
        "gives_way": ((leads[0] > 0) | (does & is_seldom)).any(axis=0),
        "same_holdings": known[0] * known[1] * (np.sqrt(own * other).sum(axis=0) - 0.7),
        "usual_for_both": np.minimum(*usual).max(axis=0),
        "usual_for_source": (doing[0] * usual[1]).max(axis=0),
        "usual_for_target": (doing[1] * usual[0]).max(axis=0),
        "other_job": np.maximum(
            known[0] * (np.sqrt(usual[1]) * (own[JOBS] < 0.1)).max(axis=0),
            known[1] * (np.sqrt(usual[0]) * (other[JOBS] < 0.1)).max(axis=0),
        ),
    }


def _by_kind(table: np.ndarray, titles: np.ndarray) -> np.ndarray:
    """With a row for each of the table's few columns, along which NumPy is far quicker."""
    return np.ascontiguousarray(rows_or_zeros(table, titles).T, np.float32)


def shared(placed: Columns, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far two of a wiki's titles head the same kind of appendix, like Notes and References."""
    own, others = (np.asarray(placed["holdings"][at], np.float32) for at in (one, other))
    return np.sqrt(own * others)[:, [*JOBS, Holds.WORKS]].sum(axis=1) * (one != other)


def doing_one_job(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From both wikis' `usual`: each job's leading titles, with each other."""
    pairs = [np.empty((2, 0), int)]
    for own, other in zip(ours.T, theirs.T, strict=True):
        first = (np.argsort(-side, kind="stable")[:n] for side, n in ((own, 8), (other, 2)))
        i, j = (some.ravel() for some in np.meshgrid(*first))
        pairs.append(np.stack([i, j])[:, (own[i] > 0) & (other[j] > 0)])
    sources, targets = np.concatenate(pairs, axis=1)
    return sources, targets
