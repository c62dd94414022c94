"""Time conversions and `correct` on an invented folder, for the docs' tables."""

import json
import re
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from benchmarks.report import Report
from benchmarks.speed.measure import measure
from benchmarks.speed.projection import WIKIS, export_bytes
from secalign.digests import file_digest
from secalign.learning.model import shipped_model
from secalign.release.basis import Basis
from secalign.release.database_rows import Origin, Source
from secalign.release.database_writer import write_database
from secalign.release.folder import Folder
from secalign.release.schema import DRIVERS
from secalign.release.topic_writer import Joined, write_topics
from secalign.store.disk import folder_bytes, format_bytes
from secalign.wikitext.spelling import spelling_key

HUBS, OTHERS = WIKIS[:8], WIKIS[8:32]
TITLES, WITH_A_TOPIC, MONTH = 6_000, 2_000, "2026-11"


def titles_of(wiki: str) -> dict[str, np.ndarray]:
    """The nth of every wiki mean the same. A tenth hold a year."""
    words = (re.sub(r"\d", lambda d: "etaoinshrd"[int(d[0])], f"{n:06}") for n in range(TITLES))
    texts = [
        f"Of {wiki} {word}" + f" {1900 + n % 99}" * (n % 10 == 9) for n, word in enumerate(words)
    ]
    return {"title": np.array(texts, object), "count": TITLES // np.arange(1, TITLES + 1)}


def target(source: str, wiki: str, titles: dict[str, np.ndarray]) -> Any:
    rng = np.random.default_rng([WIKIS.index(source), WIKIS.index(wiki)])
    ids = np.flatnonzero(rng.random(TITLES) < 0.8)
    first = rng.beta(2, 1, len(ids))
    rows = {
        "source": np.repeat(ids, 2),
        "rank": np.tile([1, 2], len(ids)),
        "target": np.c_[ids, (ids + rng.integers(1, 3, len(ids))) % TITLES].ravel(),
        "probability": np.c_[first, first * rng.beta(1, 3, len(ids))].ravel(),
        "drivers": np.full(2 * len(ids), b"\1" * len(DRIVERS), object),
    }
    evidence = "count", "link_overlap", "similarity", "oldest_item", "newest_item"
    rows |= dict.fromkeys(evidence, np.ones(2 * len(ids), int))
    months = {name: [MONTH, "invented"] for name in (source, wiki)}
    return SimpleNamespace(
        origin=Origin(wiki, MONTH, MONTH, "hub", "invented", "invented"),
        basis=Basis("", months, HUBS, HUBS),
        measured=(None, None),
        read=lambda _: (dict(rows), titles),
        page_titles=lambda *_: (),
    )


def write_folder(path: Path, has_all_pairs: bool) -> None:
    folder, titles = Folder(path), {wiki: titles_of(wiki) for wiki in HUBS + OTHERS}
    ways = [way for way in permutations(titles, 2) if has_all_pairs or {*way} & {*HUBS}]
    for wiki, own in titles.items():
        source = Source(wiki, own, np.empty(0), True, *[lambda *_: ()] * 3, (), {})
        targets = [target(wiki, other, titles[other]) for one, other in ways if one == wiki]
        write_database(folder, wiki, lambda source=source: source, targets)
    (outlines := path.with_suffix(".outlines")).write_text("")

    def joined(wiki: str) -> Joined:
        own = zip(
            *(column[:WITH_A_TOPIC].tolist() for column in titles[wiki].values()), strict=True
        )
        members = [
            (spelling_key(title, wiki), n, title, uses, 2, 0.8, 0, 1, 0.5)
            for n, (title, uses) in enumerate(own)
        ]
        rows = {"members": members, "names": [(*row[:3], *row[4:6]) for row in members]}
        digest = file_digest(outlines)
        return Joined(MONTH, "invented", 1, lambda name: rows.get(name, ()), outlines, digest)

    weights = json.dumps(shipped_model("hub").weights("topics"))
    write_topics(folder, {wiki: joined(wiki) for wiki in titles}, {"weights": weights})


def conversion(out: Path) -> tuple[int, float, float]:
    """Of the pairs without a hub: rows, microseconds for each, and the peak in GB."""
    wikis, to = ",".join(OTHERS), out.with_suffix(".parquet")
    line = "--format", "parquet", "--out", out, "--to", to, "--wikis", wikis, "--targets", wikis
    run = measure("secalign", "export", *line)
    rows = pq.read_metadata(to).num_rows
    return rows, 1e6 * run.seconds / rows, run.largest_gb


def correction(out: Path) -> float:
    file, titles = out.with_suffix(".csv"), titles_of(HUBS[0])["title"][:100]
    rows = (f"{HUBS[0]},{OTHERS[0]},{title},New {title},right,topic" for title in titles)
    file.write_text(
        "\n".join(["source_language,target_language,source,target,verdict,scope", *rows])
    )
    return measure("secalign", "correct", file, "--out", out).seconds


def main() -> None:
    report = Report(Path("docs/releases.md"))
    with TemporaryDirectory() as scratch:
        every, few = Path(scratch, "all"), Path(scratch, "hubs")
        for out in (every, few):
            write_folder(out, out == every)
        timed = {"Stored": conversion(every), "Through the hubs": conversion(few)}
        report.table(
            "conversions",
            [
                {
                    "Pairs": name,
                    "Rows": f"{rows:,}",
                    "Time for a row": f"{each:.1f} µs",
                    "Ratio": f"{each / timed['Stored'][1]:.2f}",
                    "Memory": f"{1000 * peak:.0f} MB",
                }
                for name, (rows, each, peak) in timed.items()
            ],
        )
        size, seconds = folder_bytes(every), correction(every)
        full = {pairs: export_bytes(Path(scratch, "work"), pairs) for pairs in ("hubs", "all")}
    rows = [
        {"Release": f"Invented, {format_bytes(size)}", "100 verdicts on topics": f"{seconds:.0f} s"}
    ]
    for pairs, projected in full.items():
        name = f"205 wikis, `--pairs {pairs}`, {format_bytes(projected)} (extrapolated)"
        rows.append(
            {
                "Release": name,
                "100 verdicts on topics": f"{seconds * projected / size / 60:.0f} min",
            }
        )
    Report(Path("docs/corrections.md")).table("correct", rows)


if __name__ == "__main__":
    main()
