"""What a wiki's own articles tell of each title: its sections, its company, and its page."""

from collections.abc import Collection

import numpy as np

from secalign.arrays import Columns, expand, ratio
from secalign.methods.hub.articles import scrambled, with_ancestors
from secalign.store.tables import OUTLINES
from secalign.store.vocabulary import OutlinedWiki

SAMPLED_ARTICLES = 8  # for each title, in which to look for another
_EMPTY_BYTES = 40  # a section this short may be one template, and shows nothing


def usage(wiki: OutlinedWiki) -> Columns:
    """For each title: some articles, its sections' mean share of prose or NaN, and its item."""
    count = wiki.main_count
    sample = np.zeros((count, SAMPLED_ARTICLES), np.int64)
    shown, shares = np.zeros((2, count))
    has_prose = "prose" in OUTLINES.stored_columns(wiki.extraction)
    columns = "item", "title", "depth", "parent", "size", *["prose"] * has_prose
    for batch in wiki.article_batches(*columns):
        item, title = batch["item"].to_numpy(), wiki.ids_of(batch["title"].to_numpy())
        kept = title >= 0
        np.maximum.at(sample, (title[kept], scrambled(item[kept]) % SAMPLED_ARTICLES), item[kept])
        if has_prose:
            row, section = with_ancestors(batch)
            size, prose = (
                np.bincount(section, batch[name].to_numpy()[row], len(title))
                for name in ("size", "prose")
            )
            shows = kept & (size > _EMPTY_BYTES)
            shown += np.bincount(title[shows], None, count)
            shares += np.bincount(title[shows], ratio(prose, size)[shows], count)
    prose = np.where(shown > 0, ratio(shares, shown), np.nan).astype(np.float32)
    return {"sample": sample, "prose": prose, "item": wiki.page_items}


def side_by_side(placed: Columns, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For pairs of one wiki's titles: the share of the rarer one's articles that have both."""
    items = placed["sample"][np.maximum(one, other)]
    pair, nth = np.nonzero(items * (one != other)[:, None])
    article = np.searchsorted(placed["article_item"], items[pair, nth])
    seen, row = expand(placed["article_count"][article].astype(int))
    titles = placed["row_title"][placed["article_start"][article][seen] + row]
    both = pair[seen][titles == np.minimum(one, other)[pair][seen]]
    return ratio(np.bincount(both, minlength=len(one)), np.bincount(pair, minlength=len(one)))


def strangeness(titles: Collection[str]) -> np.ndarray:
    """How unlike the wiki's other titles each one is spelled, as a quantile from 0 to 1."""
    text = np.frombuffer("".join(f"\n\n{t.lower()}" for t in titles).encode("utf-32-le"), np.uint32)
    text = np.r_[text, 10].astype(np.int64)
    owner = np.repeat(np.arange(len(titles)), [len(t.lower()) + 2 for t in titles])[1:]
    grams = [text[2:], text[1:-1] << 21 | text[2:], text[:-2] << 42 | text[1:-1] << 21 | text[2:]]
    surprise = np.zeros(len(owner))
    for gram in grams:
        _, which, counts = np.unique(gram, return_inverse=True, return_counts=True)
        surprise -= np.log(counts[which])
    mean = np.bincount(owner, surprise, len(titles)) / np.bincount(owner, None, len(titles))
    return (np.argsort(np.argsort(mean, kind="stable")) / max(len(titles), 1)).astype(np.float32)
