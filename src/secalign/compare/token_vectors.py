"""A passage's meaning without the encoder: the sum of a vector for each of its tokens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np
from tokenizers import AddedToken, Tokenizer

from secalign.arrays import expand, is_first, unit
from secalign.compare.layout import Heading, Text

MAX_PASSAGES = 3_000  # of an article; later ones are not read
_PASSAGE_CHARACTERS, _REMEMBERED_WORDS = 1_200, 2**18
_BETWEEN = "\n"  # which no word can hold


class Tokens:
    """A token's vector is its row of `directions` times its `scale`."""

    def __init__(self, tokenizer: bytes, directions: np.ndarray, scales: np.ndarray) -> None:
        self._tokenizer = Tokenizer.from_buffer(tokenizer)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self.directions, self.scales = directions, scales
        self._words: dict[str, bytes] = {}  # their tokens' ids
        self._tokenizer.add_special_tokens([AddedToken(_BETWEEN, normalized=False)])
        self._between = self._tokenizer.token_to_id(_BETWEEN)

    def text_of(
        self, headings: Sequence[Heading], known: dict[str, np.ndarray] | None = None
    ) -> Text:
        """`known` has the tokens of texts that were read before."""
        read = list(islice(chain(*(heading.passages for heading in headings)), MAX_PASSAGES))
        uses = Counter(read)  # what an article repeats word for word tells no section from another
        read = [passage if uses[passage] == 1 else "" for passage in read]
        starts = np.cumsum([0, *(len(heading.passages) for heading in headings)])
        texts, known = [*read, *(heading.title for heading in headings)], known or {}
        known |= self._ids([text for text in dict.fromkeys(texts) if text not in known])
        ids = np.concatenate([known[text] for text in texts])
        lengths = np.array([len(known[text]) for text in texts])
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
        return Text(
            vectors, plain, lengths[: len(read)], starts, titles, partial(self.text_of, known=known)
        )

    def _ids(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Word by word, since most words have been seen and the tokenizer is most of the cost."""
        if len(self._words) > _REMEMBERED_WORDS:
            self._words = {}
        known, split = self._words, [text[:_PASSAGE_CHARACTERS].split() for text in texts]
        if new := [word for word in set(chain(*split)) if word not in known]:
            known.update(zip(new, self._tokenized(new), strict=True))
        return {
            text: np.frombuffer(b"".join(map(known.__getitem__, words)), np.int64)
            for text, words in zip(texts, split, strict=True)
        }

    def _tokenized(self, words: list[str]) -> Iterator[bytes]:
        """As one text, which takes half the time of one for each word."""
        text = _BETWEEN.join(words)
        [found] = self._tokenizer.encode_batch_fast([text], add_special_tokens=False)
        ids = np.array(found.ids, np.int64)
        ends, packed = (
            [*(8 * np.flatnonzero(ids == self._between)).tolist(), 8 * len(ids)],
            ids.tobytes(),
        )
        return (packed[start + 8 : end] for start, end in zip([-8, *ends], ends, strict=False))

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
