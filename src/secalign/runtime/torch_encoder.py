"""Any sentence-transformers model, on torch."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

_FLOAT32_BATCH_TOKENS, _BFLOAT16_BATCH_TOKENS, _GPU_BATCH_TOKENS = 2**10, 2**11, 2**15


def load_encoder(name: str, precision: str, device: str, threads: int) -> Any:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(threads)
    location = str(Path(name).expanduser()) if name.startswith("~") else name
    model = SentenceTransformer(location, device=device)
    bert = getattr(model[0], "auto_model", None)
    if bert is not None and bert.config.model_type == "bert":
        _skip_unread_tokens(model)
        if (precision, device) == ("bfloat16", "cpu"):
            # The fused kernel is made for long texts, and is the slower for a few tokens.
            bert.set_attn_implementation("eager")
    return model.to(getattr(torch, precision))


def _skip_unread_tokens(model: Any) -> None:
    """LaBSE pools by its first token, so after the last attention the others are wasted work."""
    if len(model) > 1 and getattr(model[1], "pooling_mode", None) == "cls":
        last = model[0].auto_model.encoder.layer[-1]
        last.attention.output.register_forward_pre_hook(
            lambda _, inputs: tuple(tokens[:, :1] for tokens in inputs)
        )


def encode(model: Any, titles: Sequence[str]) -> Iterator[tuple[list[str], np.ndarray]]:
    """Unit vectors, in batches of titles with the same number of tokens, so nothing is padded."""
    budget = _batch_tokens(model)
    by_length = sorted(zip(_token_counts(model, titles), titles, strict=True))
    for length, entries in groupby(by_length, key=lambda entry: entry[0]):
        equal = [title for _, title in entries]
        size = max(1, budget // max(1, length))
        for start in range(0, len(equal), size):
            batch = equal[start : start + size]
            vectors = model.encode(batch, batch_size=size, show_progress_bar=False)
            vectors = vectors.astype(np.float32)
            yield batch, vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _batch_tokens(model: Any) -> int:
    if model.device.type != "cpu":
        return _GPU_BATCH_TOKENS
    return _BFLOAT16_BATCH_TOKENS if model.dtype.itemsize == 2 else _FLOAT32_BATCH_TOKENS


def _token_counts(model: Any, titles: Sequence[str]) -> Iterator[int]:
    for start in range(0, len(titles), 10_000):
        batch = list(titles[start : start + 10_000])
        if callable(model.tokenizer):
            yield from map(len, model.tokenizer(batch)["input_ids"])
        else:  # static embeddings come with a bare tokenizer
            yield from map(len, model.tokenizer.encode_batch(batch))
