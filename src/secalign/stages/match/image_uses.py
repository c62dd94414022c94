"""How many wikis show an image in the same article, under the same topic."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from secalign.arrays import distinct, expand, is_among, pair_key
from secalign.methods.hub.articles import with_ancestors
from secalign.release.title_topics import TitleTopics
from secalign.stages.match.rows import MATCHES
from secalign.store.extraction import Extraction
from secalign.wikitext.marks import file_mark

_ARTICLES_AT_ONCE = 50_000


def _keys(batch: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
    """For each image: its row, and its article's item and its mark as one number."""
    images = batch["images"]
    rows = expand(images.value_lengths().to_numpy())[0]
    items = pc.utf8_slice_codeunits(batch["item"], 1).cast(pa.int64()).to_numpy()
    marks = np.array(list(map(file_mark, images.flatten().field("name").to_pylist())), np.int64)
    return rows, pair_key(items[rows], marks)


class ImageUses:
    """Going by the marks of the other wikis' outlines, which keep only so many of a section."""

    def __init__(
        self, parts: Iterable[Path], others: Mapping[str, Path], topics: TitleTopics
    ) -> None:
        found = [_keys(b)[1] for part in parts for b in MATCHES.batches(part, "item", "images")]
        self._wanted, self._topics = (
            distinct(np.concatenate([np.empty(0, np.int64), *found])),
            topics,
        )
        self._wikis = Counter(
            use for wiki, path in others.items() for use in set(self._uses(wiki, Extraction(path)))
        )

    def _uses(self, wiki: str, extraction: Extraction) -> Iterator[tuple[int, int]]:
        """An image under a subheading stands under its section's topic too."""
        items = distinct(self._wanted >> 32)
        for start in range(0, len(items), _ARTICLES_AT_ONCE):
            outlines = extraction.outlines(
                items[start : start + _ARTICLES_AT_ONCE], "depth", "parent", "marks"
            )
            table, (below, above) = outlines.rows, with_ancestors(outlines.rows)
            marks = table["marks"].combine_chunks().take(below)
            owner = above[expand(marks.value_lengths().to_numpy())[0]]
            keys = pair_key(table["item"].to_numpy()[owner], marks.flatten().to_numpy())
            kept = is_among(keys, self._wanted)
            titles = table["title"].to_numpy()[owner[kept]].tolist()
            for key, title in zip(keys[kept].tolist(), titles, strict=True):
                if topic := self._topics.of(wiki, outlines.titles[title]):
                    yield key, topic

    def counted(self, batch: pa.RecordBatch, source: str) -> pa.RecordBatch:
        """The source is one of them. Under a subheading, the commoner of the two topics counts."""
        headings = list(
            zip(*(batch[n].to_pylist() for n in ("source_heading", "source_section")), strict=True)
        )
        counts = [
            1
            + max(self._wikis[key, self._topics.of(source, title) or 0] for title in headings[row])
            for row, key in zip(*(column.tolist() for column in _keys(batch)), strict=True)
        ]
        images, field = batch["images"], MATCHES.schema.field("images")
        *others, _ = images.flatten().flatten()
        values = pa.StructArray.from_arrays(
            [*others, pa.array(counts, pa.int32())], fields=list(field.type.value_type)
        )
        offsets = np.r_[0, images.value_lengths().to_numpy().cumsum()].astype(np.int32)
        return batch.set_column(
            batch.schema.get_field_index("images"), field, pa.ListArray.from_arrays(offsets, values)
        )
