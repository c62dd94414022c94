"""Read a work directory in the baseline's shape, and check that the two agree."""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from secalign.methods.published import PUBLISHED
from secalign.pipeline.runner import featured
from secalign.runtime import encoder
from secalign.runtime.context import open_context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.store.tables import SECTIONS, TITLES
from secalign.store.vectors import VectorStore


def counted(work: Path, stage: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for path in (work / "artifacts" / stage).rglob("manifest.json"):
        total.update(json.loads(path.read_bytes())["counts"])
    return total


def _extractions(work: Path) -> dict[str, Path]:
    return {path.parts[-3]: path for path in sorted(work.glob("artifacts/extract/*/*/*"))}


def title_counts(work: Path) -> pd.DataFrame:
    return pd.concat(
        TITLES.read(path, "title", "count").to_pandas().assign(wiki=wiki)
        for wiki, path in _extractions(work).items()
    )


def sections(work: Path) -> pd.DataFrame:
    tables = []
    for wiki, path in _extractions(work).items():
        table = SECTIONS.read(path).to_pandas().drop(columns="bulk")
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


def require_same_features(work: Path, folder: Path, targets: list[str]) -> None:
    """Given the same phase 1, all eleven features of every candidate must be the same."""
    theirs = pd.read_parquet(folder / "features").groupby(["source_wiki", "target_wiki"])
    with open_context(load_settings(workdir=work, method="published")) as context:
        ways = featured(context, Selection.parse(list(_extractions(work)), targets))
    for way in ways:
        source, target = way.wikis()
        found = way.candidates(source, target)
        titles = [source.titles["title"][found["source"]], target.titles["title"][found["target"]]]
        ours = pd.DataFrame(PUBLISHED.matrix(found), titles).sort_index()
        other = theirs.get_group((source.name, target.name))
        other = other.set_index(["source_title", "target_title"]).sort_index()
        if not ours.index.equals(other.index) or not np.allclose(
            ours, other[PUBLISHED.feature_names], atol=1e-4
        ):
            sys.exit(f"The baseline's features of {way} differ from ours.")
