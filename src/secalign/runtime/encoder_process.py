"""The process that runs the encoder: titles in on standard input, vectors into the store."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from secalign.store.vectors import PROBE, VectorStore, is_same_encoder

ANOTHER_ENCODER = 3  # the exit status, if the store's vectors are not this encoder's

Batches = Iterator[tuple[list[str], np.ndarray]]  # titles, and their unit vectors


def load(
    name: str, precision: str, device: str, threads: int
) -> tuple[np.ndarray, Callable[[Sequence[str]], Batches]]:
    """The probe's vector, and what encodes titles."""
    if precision == "int8":
        from secalign.runtime import quantised

        labse = quantised.QuantisedLabse(quantised.labse_folder(name), threads)
        return labse.exact_vector(PROBE), labse.batches
    from secalign.runtime import torch_encoder

    encode = partial(
        torch_encoder.encode, torch_encoder.load_encoder(name, precision, device, threads)
    )
    [(_, [probe])] = encode([PROBE])
    return probe, encode


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(name: str, store_path: str, precision: str, device: str, threads: str) -> None:
    titles = set(json.loads(sys.stdin.readline()))
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with VectorStore(Path(store_path)) as store:
        probe, encode = load(name, precision, device, int(threads))
        if store.lacking([PROBE]):
            store.add([PROBE], probe[None])
        elif not is_same_encoder(probe, store.matrix([PROBE])[0]):
            sys.exit(ANOTHER_ENCODER)
        for batch, vectors in encode(sorted(titles - {PROBE})):
            store.add(batch, vectors, precision != "float32" and vectors.shape[1] % 2 == 0)
            print(len(batch), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
