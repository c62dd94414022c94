"""A passage's meaning without the encoder: the sum of a vector for each of its tokens."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np
from tokenizers import Tokenizer

from secalign.arrays import expand, is_first, unit
from secalign.compare.layout import Heading, Text

MAX_PASSAGES = 3_000  # of an article; later ones are not read
_PASSAGE_CHARACTERS, _REMEMBERED_WORDS = 1_200, 2**18


class Tokens:
    """A token's vector is its row of `directions` times its `scale`."""

    def __init__(self, tokenizer: bytes, directions: np.ndarray, scales: np.ndarray) -> None:
        self._tokenizer = Tokenizer.from_buffer(tokenizer)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self.directions, self.scales = directions, scales
        self._words: dict[str, list[int]] = {}

    def text_of(self, headings: Sequence[Heading]) -> Text:
        read = list(islice(chain(*(heading.passages for heading in headings)), MAX_PASSAGES))
        uses = Counter(read)  # what an article repeats word for word tells no section from another
        read = [passage if uses[passage] == 1 else "" for passage in read]
        starts = np.cumsum([0, *(len(heading.passages) for heading in headings)])
        ids, lengths = self._ids([*read, *(heading.title for heading in headings)])
        cut = lengths[: len(read)].sum()
        vectors = plain = self._sums(ids[:cut], lengths[: len(read)], favours_rare=True)
        if read:
            # What all passages share is the language and the article's subject. A lone passage
            # keeps half of that.
            norms = np.linalg.norm(vectors, axis=1, keepdims=True)
            vectors = plain - norms * (
                vectors.sum(axis=0) / (norms.sum() * (1 + 1 / len(read)) + 1e-9)
            )
        titles = unit(self._sums(ids[cut:], lengths[len(read) :], favours_rare=False))
        starts = np.minimum(starts, len(read))
        return Text(vectors, plain, lengths[: len(read)], starts, titles, self.text_of)

    def _ids(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Word by word, since most words have been seen and the tokenizer is most of the cost."""
        if len(self._words) > _REMEMBERED_WORDS:
            self._words = {}
        known, split = self._words, [text[:_PASSAGE_CHARACTERS].split() for text in texts]
        if new := list(set(chain(*split)).difference(known)):
            found = self._tokenizer.encode_batch_fast(new, add_special_tokens=False)
            known.update(zip(new, (word.ids for word in found), strict=True))
        lists = [list(chain.from_iterable(map(known.__getitem__, words))) for words in split]
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        return np.fromiter(chain(*lists), np.int64, lengths.sum()), lengths

    def _sums(self, ids: np.ndarray, lengths: np.ndarray, favours_rare: bool) -> np.ndarray:
        """A token counts by the root of its uses; and less, the more of these texts have it."""
        keys = np.sort(ids << 20 | expand(lengths)[0])
        first = np.flatnonzero(is_first(keys))
        ids, owners = keys[first] >> 20, keys[first] & (2**20 - 1)
        weights = np.sqrt(np.diff(first, append=len(keys))) * self.scales[ids]
        if favours_rare:
            token = np.cumsum(is_first(ids)) - 1
            weights /= np.sqrt(np.bincount(token))[token]
        order = np.argsort(owners, kind="stable")
        rows, weights = self.directions[ids[order]], weights[order].astype(np.float32)
        ends = np.searchsorted(owners[order], np.arange(len(lengths) + 1)).tolist()
        sums = np.zeros((len(lengths), self.directions.shape[1]), np.float32)
        for at, some in enumerate(map(slice, ends, ends[1:])):
            sums[at] = weights[some] @ rows[some].astype(np.float32)
        return sums
