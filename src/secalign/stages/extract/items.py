"""Which Wikidata item each page, and each link, stands for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from secalign.arrays import is_first, look_up
from secalign.stages.extract.scan import DISAMBIGUATIONS, ITEMS, PAGES
from secalign.store.tables import Table

NO_ITEM = 0
MAX_REDIRECT_HOPS = 5


@dataclass(frozen=True)
class PageIndex:
    """26 bytes a page, and about twice that while it is built."""

    names: np.ndarray  # sorted title hashes
    linked_items: np.ndarray  # for each name, the item that a link to it means
    names_a_page: np.ndarray  # for each name; not if it redirects to a section
    is_article: np.ndarray  # for each page, in the order of the parts
    article_items: np.ndarray  # likewise; NO_ITEM unless the page is its item's one article
    ambiguous: np.ndarray  # the items of disambiguation pages

    def resolve(self, names: np.ndarray) -> np.ndarray:
        return look_up(self.names, self.linked_items, names, NO_ITEM)

    def named_by(self, names: np.ndarray) -> np.ndarray:
        """As `resolve`, but a section's name is not its article's."""
        is_whole = look_up(self.names, self.names_a_page, names, False)
        return np.where(is_whole, self.resolve(names), NO_ITEM)


def index_pages(
    parts: Sequence[Path], item_parts: Sequence[Path], dropped: Counter[str]
) -> PageIndex:
    """Columns are read when they are needed and let go at once, to keep the peak low."""
    ids, is_redirect = _column(PAGES, parts, "id"), _column(PAGES, parts, "is_redirect")
    own_items = _items_of(ids, item_parts)
    ambiguous = own_items[np.isin(ids, _column(DISAMBIGUATIONS, item_parts, "page_id"))]
    by_id = np.argsort(ids, kind="stable").astype(np.int32)
    is_new = np.empty(len(ids), bool)
    is_new[by_id] = is_first(ids[by_id])
    del ids
    is_article = is_new & ~is_redirect
    dropped["page listed twice"] += int((~is_new).sum())
    dropped["article without an item"] += int((is_article & (own_items == NO_ITEM)).sum())

    names = _column(PAGES, parts, "name")[by_id]
    order = np.argsort(names, kind="stable").astype(np.int32)
    names, by_name = names[order], by_id[order]
    del order
    linked_items, names_a_page = _through_redirects(
        parts, names, by_name, is_redirect, own_items, dropped
    )
    del by_name

    own_items[~is_article] = NO_ITEM
    with_item = by_id[own_items[by_id] != NO_ITEM]
    by_item = with_item[np.argsort(own_items[with_item], kind="stable")]
    later = by_item[~is_first(own_items[by_item])]
    own_items[later] = NO_ITEM
    dropped["second article on one item"] += len(later)
    return PageIndex(names, linked_items, names_a_page, is_article, own_items, ambiguous)


def _through_redirects(
    parts: Sequence[Path],
    names: np.ndarray,
    by_name: np.ndarray,
    is_redirect: np.ndarray,
    own_items: np.ndarray,
    dropped: Counter[str],
) -> tuple[np.ndarray, np.ndarray]:
    redirects = (PAGES.columns(part, "redirect")["redirect"] for part in parts)
    target = np.concatenate([look_up(names, by_name, some, -1) for some in redirects])
    reached, to_section = by_name.copy(), _column(PAGES, parts, "to_section")
    names_a_page = np.ones(len(names), bool)
    for _ in range(MAX_REDIRECT_HOPS):
        names_a_page &= ~to_section[reached]
        moves = is_redirect[reached] & (target[reached] >= 0)
        reached[moves] = target[reached[moves]]
    stuck = is_redirect[reached]
    dropped["redirect loop"] += int((target[reached[stuck]] >= 0).sum())
    items = own_items[reached]
    items[stuck] = NO_ITEM
    return items, names_a_page


def _items_of(ids: np.ndarray, item_parts: Sequence[Path]) -> np.ndarray:
    pages, items = (_column(ITEMS, item_parts, name) for name in ITEMS.schema.names)
    order = np.lexsort((items, pages))  # a page with two items gets the older one
    pages, items = pages[order], items[order]
    return look_up(pages, items, ids, NO_ITEM)


def _column(table: Table, parts: Sequence[Path], name: str) -> np.ndarray:
    return np.concatenate([table.columns(part, name)[name] for part in parts])
