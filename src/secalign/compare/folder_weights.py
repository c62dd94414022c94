"""The weights and token vectors with which a folder's articles are compared."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from secalign.compare.network import Networks, shipped_networks
from secalign.compare.token_vectors import Tokens
from secalign.release.folder import TOKENS, Folder
from secalign.release.token_file import read_token_file, token_file_identity


class Weights(NamedTuple):
    networks: Networks
    tokens: Tokens | None = None
    warning: str = ""  # why there are no tokens


def weights_in(folder: Folder) -> Weights:
    try:
        return _read(_File(token_file_identity(folder), folder))
    except FileNotFoundError:
        cause = "is absent"
    except (OSError, ValueError, KeyError, TypeError, StopIteration, pa.ArrowException):
        cause = "is damaged"
    remedy = "so the text was not read, only titles and links. The next export writes it."
    return Weights(shipped_networks(), None, f"{TOKENS} {cause}, {remedy}")


@dataclass(frozen=True)
class _File:
    """Folders hold links to one file, whose tokenizer takes a second to read."""

    identity: object
    folder: Folder = field(compare=False)


@lru_cache(maxsize=2)
def _read(file: _File) -> Weights:
    networks, tokenizer, directions, scales = read_token_file(file.folder)
    if not len(scales):
        warning = "The model knows no token of this encoder: no text was read."
        return Weights(Networks.from_json(networks), None, warning)
    return Weights(Networks.from_json(networks), Tokens(tokenizer, directions, scales))
