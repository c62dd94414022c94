"""Headings that are also the titles of pages or redirects, with those pages' items."""

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns
from secalign.stages.extract.items import NO_ITEM, PageIndex
from secalign.stages.extract.titles import Tally, hashes_of
from secalign.wikitext.links import Site, article_title


def dictionary(headings: Tally, index: PageIndex, site: Site) -> Columns:
    """The columns of DICTIONARY. A title has the item of its most used spelling that has one."""

    def as_linked(title: str) -> str:
        return "" if "#" in title else article_title(title, site) or ""

    titles: pa.Array = headings.columns["title"]
    items = index.named_by(hashes_of(titles, as_linked))
    named = np.flatnonzero((items != NO_ITEM) & ~np.isin(items, index.ambiguous))
    main, first = np.unique(headings.columns["main_spelling"][named], return_index=True)
    return {"main_spelling": main, "item": items[named[first]]}
