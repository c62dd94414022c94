"""What a wiki's own articles tell of each title: its sections, its company, and its page."""

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns, expand, group_max, is_first, ratio
from secalign.methods.hub.articles import scrambled, with_ancestors
from secalign.store.tables import OUTLINES
from secalign.store.vocabulary import OutlinedWiki

SAMPLED_ARTICLES = 8  # for each title, in which to look for another
_EMPTY_BYTES, _PARAGRAPH_BYTES = 18, 200  # the first, beside its title, is markup and blank lines
_USUAL_TITLE_BYTES = 30


def usage(wiki: OutlinedWiki) -> Columns:
    """For each title: a `sample` of its articles, its `item`, its sections' mean share of `prose`
    or NaN, and the share of them that are `closing`: lists after an article's last prose."""
    count = wiki.main_count
    sample, totals = np.zeros((count, SAMPLED_ARTICLES), np.int64), np.zeros((4, count))
    title_bytes = np.array([*(len(t.encode()) for t in wiki.titles["title"]), _USUAL_TITLE_BYTES])
    has_prose = "prose" in OUTLINES.stored_columns(wiki.extraction)
    for batch in wiki.article_batches(
        "item", "title", "depth", "parent", "size", *["prose"] * has_prose
    ):
        item, title = batch["item"].to_numpy(), wiki.ids_of(batch["title"].to_numpy())
        kept = title >= 0
        np.maximum.at(sample, (title[kept], scrambled(item[kept]) % SAMPLED_ARTICLES), item[kept])
        if has_prose:
            for total, column in zip(totals, _contents(batch, title_bytes[title]), strict=True):
                np.add.at(total, title[kept], column[kept].astype(float))
    written, shown, prose, closing = totals
    return {
        "sample": sample,
        "item": wiki.page_items,
        "prose": np.where(shown > 0, ratio(prose, shown), np.nan).astype(np.float32),
        "closing": ratio(closing, written).astype(np.float32),
    }


def _contents(outlines: pa.Table, title_bytes: np.ndarray) -> list[np.ndarray]:
    """For each section: whether its article has text, whether it has, its share of prose, and
    whether it is closing. Subsections count as its own."""
    size, prose = (outlines[name].to_numpy() for name in ("size", "prose"))
    article, rows = np.cumsum(is_first(outlines["item"].to_numpy())) - 1, np.arange(len(size))
    row, section = with_ancestors(outlines)
    has_text, whole, in_prose = (
        np.bincount(section, c[row], len(rows))
        for c in (size - title_bytes > _EMPTY_BYTES, size, prose)
    )
    last_prose = group_max(article, np.where(prose > _PARAGRAPH_BYTES, rows, -1))
    is_shown = has_text > 0
    share = ratio(in_prose, whole) * is_shown
    return [
        group_max(article, is_shown),
        is_shown,
        share,
        (is_shown & (rows > last_prose)) * (1 - share),
    ]


def side_by_side(placed: Columns, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For pairs of one wiki's titles: the share of the rarer one's articles that have both."""
    items = placed["sample"][np.maximum(one, other)]
    pair, nth = np.nonzero(items * (one != other)[:, None])
    article = np.searchsorted(placed["article_item"], items[pair, nth])
    seen, row = expand(placed["article_count"][article].astype(int))
    titles = placed["row_title"][placed["article_start"][article][seen] + row]
    both = pair[seen][titles == np.minimum(one, other)[pair][seen]]
    return ratio(np.bincount(both, minlength=len(one)), np.bincount(pair, minlength=len(one)))
