"""Which Wikidata item each page, and each link, stands for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from secalign.arrays import is_first, look_up
from secalign.stages.extract.scan import ITEMS, PAGES

NO_ITEM = 0
MAX_REDIRECT_HOPS = 5


@dataclass(frozen=True)
class PageIndex:
    """About 30 bytes a page, so enwiki's 19 million articles and redirects fit in one worker."""

    names: np.ndarray  # sorted title hashes
    linked_items: np.ndarray  # for each name, the item that a link to it means
    is_article: np.ndarray  # for each page, in the order of the parts
    article_items: np.ndarray  # likewise; NO_ITEM unless the page is its item's one article

    def resolve(self, names: np.ndarray) -> np.ndarray:
        return look_up(self.names, self.linked_items, names, NO_ITEM)


def index_pages(
    parts: Sequence[Path], item_parts: Sequence[Path], dropped: Counter[str]
) -> PageIndex:
    wanted = ("id", "name", "is_redirect", "redirect")
    read = [PAGES.columns(part, *wanted) for part in parts]
    ids, names, is_redirect, redirects = (np.concatenate([p[c] for p in read]) for c in wanted)
    own_items = _items_of(ids, item_parts)

    by_id = np.argsort(ids, kind="stable")
    is_new = np.empty(len(ids), bool)
    is_new[by_id] = is_first(ids[by_id])
    is_article = is_new & ~is_redirect
    dropped["page listed twice"] += int((~is_new).sum())
    dropped["article without an item"] += int((is_article & (own_items == NO_ITEM)).sum())

    article_items = np.where(is_article, own_items, NO_ITEM)
    by_item = np.lexsort((ids, article_items))
    later = by_item[~is_first(article_items[by_item]) & (article_items[by_item] != NO_ITEM)]
    article_items[later] = NO_ITEM
    dropped["second article on one item"] += len(later)

    by_name = np.lexsort((ids, names))
    target = look_up(names[by_name], by_name, redirects, -1)
    reached = np.arange(len(ids))
    for _ in range(MAX_REDIRECT_HOPS):
        reached = np.where(is_redirect[reached] & (target[reached] >= 0), target[reached], reached)
    stuck = is_redirect[reached]
    dropped["redirect loop"] += int((stuck & (target[reached] >= 0)).sum())
    linked_items = np.where(stuck, NO_ITEM, own_items[reached])
    return PageIndex(names[by_name], linked_items[by_name], is_article, article_items)


def _items_of(ids: np.ndarray, item_parts: Sequence[Path]) -> np.ndarray:
    read = [ITEMS.columns(part) for part in item_parts]
    pages, items = (np.concatenate([part[name] for part in read]) for name in ITEMS.schema.names)
    order = np.lexsort((items, pages))  # a page with two items gets the older one
    return look_up(pages[order], items[order], ids, NO_ITEM)
