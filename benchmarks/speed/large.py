"""Wikis of any size, with titles and vectors made from real ones. Their pairing means nothing.

A title is one real title or two, drawn by Zipf's law, and its vector is the sum of theirs. So
vectors cluster as real ones do, and a title has a near counterpart in the other wikis.
"""

import gzip
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.speed.measure import measure
from secalign.arrays import expand, unit
from secalign.demo.dumps import HEADER, PAGE_PROPS
from secalign.digests import file_digest
from secalign.pipeline.runner import run_to
from secalign.runtime import encoder
from secalign.runtime.context import open_context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.store.tables import TITLES
from secalign.store.vectors import PROBE, VectorStore

WIKIS = ("enwiki", "frwiki", "ruwiki")
REDIRECTS_PER_ARTICLE = 12 / 7  # as in enwiki, like the 4.3 sections of an article
LINKS, NUMBERS = 8, 4  # in each section, besides one cited address
_SUBJECTS, _ARTICLES_PER_FILE = 7_000_000, 100_000
# With these, 30 million sections have two million titles, as many of them used once as in enwiki.
_USED_ONCE, _USUAL_TITLES, _USUAL_SHARE = 0.865, 40, 0.54
_BETWEEN = " · "


class RealTitles:
    """enwiki's, and the nearest to each in the other wikis."""

    def __init__(self, real: Path, work: Path) -> None:
        line = ["--wikis", ",".join(WIKIS), "--dumps", real, "--workdir", work]
        measure("secalign", "embed", *line, "--method", "published")
        self.vectors: dict[str, np.ndarray] = {}
        found = {}
        with (
            open_context(load_settings(workdir=work)) as context,
            encoder.open_store(context) as store,
        ):
            self.probe = store.matrix([PROBE])
            for wiki in WIKIS:
                [folder] = work.glob(f"artifacts/extract/{wiki}/*/*")
                titles = [
                    t for t in TITLES.columns(folder)["title"] if t.replace(" ", "").isalnum()
                ]
                found[wiki] = titles, store.matrix(titles).astype(np.float32)
                self.vectors |= zip(*found[wiki], strict=True)
        self.titles = {
            wiki: pa.array(titles).take((found["enwiki"][1] @ vectors.T).argmax(axis=1))
            for wiki, (titles, vectors) in found.items()
        }

    def fill_store(self, work: Path, wikis: list[str], **settings: Any) -> None:
        """With a vector for each title that a run will ask for."""

        def add(_: object, store: VectorStore, titles: set[str]) -> None:
            store.add([PROBE], self.probe)
            ordered = sorted(titles - {PROBE})
            for start in range(0, len(ordered), 2**14):
                some = ordered[start : start + 2**14]
                sums = [sum(map(self.vectors.get, title.split(_BETWEEN))) for title in some]
                store.add(some, unit(np.array(sums)))

        with (
            patch.object(encoder, "_run_encoder", add),
            open_context(load_settings(workdir=work, **settings)) as context,
        ):
            run_to(context, Selection.parse(wikis), "embed", look_for_newer=False)
        shutil.rmtree(work / "artifacts/embed")


def generate(root: Path, articles: Mapping[str, int], real: RealTitles) -> None:
    """As uncompressed exports, which saves most of the time that making them would take."""
    for wiki, count in articles.items():
        folder, run = (
            root / f"other/mediawiki_content_current/{wiki}/2026-11-01/xml/bzip2",
            root / wiki / "20261101",
        )
        if (run / "dumpstatus.json").exists():
            continue
        for path in (folder, run):
            path.mkdir(parents=True, exist_ok=True)
        sums, props = [], run / f"{wiki}-20261101-page_props.sql.gz"
        with gzip.open(props, "wb", 1) as items:
            items.write(PAGE_PROPS.encode())
            for start in range(0, count, _ARTICLES_PER_FILE):
                subjects = np.arange(start, min(start + _ARTICLES_PER_FILE, count))
                path = folder / f"{wiki}-2026-11-01-p{start}.xml"
                with path.open("wb") as file:
                    file.write(HEADER.format(wiki=wiki).encode())
                    file.write(_bytes(_pages(subjects, _texts(wiki, subjects, real.titles[wiki]))))
                    file.write(_bytes(_redirects(subjects)) + b"</mediawiki>\n")
                sums.append(f"{file_digest(path)}  {path.name}\n")
                rows = _join("(", subjects + 1, ",'wikibase_item','Q", subjects + 1, "',NULL),\n")
                items.write(b"INSERT INTO `page_props` VALUES\n" + _bytes(rows)[:-2] + b";\n")
        (folder / "SHA256SUMS").write_text("".join(sums))
        job = {"status": "done", "files": {props.name: {"size": props.stat().st_size}}}
        (run / "dumpstatus.json").write_text(json.dumps({"jobs": {"pagepropstable": job}}))


def _chance(*keys: Any) -> np.ndarray:
    """Uniform from 0 to 1, and the same for the same keys in every wiki."""
    mixed = np.zeros(1, np.uint64)
    for key in keys:
        mixed = (mixed ^ mixed >> np.uint64(29)) + np.asarray(key, np.uint64) + np.uint64(1)
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9) / 2.0**64


def _texts(wiki: str, subjects: np.ndarray, titles: pa.Array) -> pa.Array:
    lengths = 1 + (7.6 * _chance(subjects)).astype(int)
    article, nth = expand(lengths)
    # A third of the sections are a wiki's own, and the others are its siblings' too.
    own = (_chance(subjects[article], nth, WIKIS.index(wiki)) < 1 / 3) * (1 + WIKIS.index(wiki))
    key = subjects[article] * 64 + nth * 4 + own
    by_zipf = (1 - _chance(key, 0)).clip(1e-3) ** (-_USED_ONCE / (1 - _USED_ONCE))
    by_zipf = np.where(by_zipf < len(titles) ** 2, by_zipf, _chance(key, 5) * len(titles) ** 2)
    is_usual = _chance(key, 4) < _USUAL_SHARE
    concept = np.where(is_usual, _USUAL_TITLES ** _chance(key, 0) - 1, by_zipf).astype(int)
    second, first = np.divmod(concept, len(titles))
    both = _join(titles.take(first), _BETWEEN, titles.take((second * 7919 + first) % len(titles)))
    signs = pc.if_else((nth > 0) & (_chance(concept, 1) < 0.15), "===", "==")
    parts = [signs, pc.if_else(second > 0, both, titles.take(first)), signs, "\n"]
    for number in range(LINKS):
        parts += ["[[S", (_SUBJECTS ** _chance(key, 2, number)).astype(int), "]] "]
    for number in range(NUMBERS):
        parts += [(100 + 2000 * _chance(key, 3, number)).astype(int), ", "]
    sections = _join(*parts, "http://a.example/", key, "\n")
    return pc.binary_join(
        pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()].astype(np.int32), sections), ""
    )


def _pages(subjects: np.ndarray, texts: pa.Array) -> pa.Array:
    head = "<page><title>S", subjects, "</title><ns>0</ns><id>", subjects + 1, "</id>"
    return _join(*head, "<revision><text>", texts, "</text></revision></page>\n")


def _redirects(subjects: np.ndarray) -> pa.Array:
    numbers = np.arange(
        *(round(n * REDIRECTS_PER_ARTICLE) for n in (subjects[0], subjects[-1] + 1))
    )
    head = "<page><title>R", numbers, "</title><ns>0</ns><id>", numbers + 10**8, "</id>"
    target = (numbers / REDIRECTS_PER_ARTICLE).astype(int)
    return _join(
        *head, '<redirect title="S', target, '" /><revision><text>#</text></revision></page>\n'
    )


def _join(*parts: Any) -> pa.Array:
    texts = (
        pa.array(part).cast(pa.string()) if isinstance(part, np.ndarray) else part for part in parts
    )
    return pc.binary_join_element_wise(*texts, "")


def _bytes(texts: pa.Array) -> bytes:
    return texts.buffers()[2][: pc.sum(pc.binary_length(texts)).as_py()].to_pybytes()
