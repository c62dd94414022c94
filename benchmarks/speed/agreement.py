"""Read a work directory in the baseline's shape, and check that the two agree."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from secalign.runtime import encoder
from secalign.runtime.context import open_context
from secalign.runtime.settings import load_settings
from secalign.store.tables import SECTIONS, TITLES, VOCABULARY
from secalign.store.vectors import VectorStore


def counted(work: Path, stage: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for path in (work / "artifacts" / stage).rglob("manifest.json"):
        total.update(json.loads(path.read_bytes())["counts"])
    return total


def _extractions(work: Path) -> dict[str, Path]:
    return {path.parts[-3]: path for path in sorted(work.glob("artifacts/extract/*/*/*"))}


def embedded_titles(work: Path) -> list[str]:
    tables = (VOCABULARY.columns(path) for path in work.glob("artifacts/embed/*/*"))
    return [t for table in tables for t in table["title"][: table["main_spelling"].max() + 1]]


def sections(work: Path) -> pd.DataFrame:
    tables = []
    for wiki, path in _extractions(work).items():
        table = SECTIONS.read(path).to_pandas()
        titles = TITLES.columns(path, "title")["title"]
        tables.append(table.assign(wiki=wiki, title=titles[table["title"]]))
    return pd.concat(tables)


def vectors(work: Path, titles: list[str]) -> np.ndarray:
    with (
        open_context(load_settings(workdir=work)) as context,
        VectorStore(encoder.store_path(context)) as store,
    ):
        return store.matrix(titles).astype(np.float32)


def shared_sections(work: Path, folder: Path) -> tuple[float, float]:
    """The share of the baseline's sections that we have too, and of those, with the same links."""
    key = ["wiki", "item", "title"]
    theirs = pd.read_parquet(folder / "sections").drop_duplicates(key, keep=False)
    both = theirs.merge(sections(work).drop_duplicates(key), on=key)
    same = [set(a) == set(b) for a, b in zip(both["links_x"], both["links_y"], strict=True)]
    return len(both) / len(theirs), float(np.mean(same))
