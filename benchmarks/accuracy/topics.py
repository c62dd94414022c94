"""What topics serve: on their judged sample, on the commonest titles, and for verdicts."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.accuracy import confidence
from benchmarks.mirrors import read_pages
from secalign.convert.topic_changes import moved_share
from secalign.demo.dumps import write_dump
from secalign.learning.labels import judged
from secalign.pipeline.runner import run_to
from secalign.release.curves import probability, topic_terms
from secalign.release.database import Database
from secalign.release.folder import TOPICS
from secalign.release.schema import CONFIDENT
from secalign.release.topic_file import TopicFile
from secalign.runtime.context import Context
from secalign.runtime.downloads import find_dumps
from secalign.runtime.selection import Selection
from secalign.stages.stage import Run
from secalign.store.tables import TITLES
from secalign.wikitext.spelling import fold, spelling_key

Rows = list[dict[str, Any]]


class Served:
    """A folder's topics, and how often each title stands at level 2."""

    def __init__(self, run: Run) -> None:
        self.out = run.settings.out
        with closing(TopicFile(self.out / TOPICS)) as file:
            self.topic = {
                (w, key): n for w, key, n in file.query("SELECT wiki, folded, topic FROM titles")
            }
            self.name = {
                (n, w): title for n, w, title in file.query("SELECT topic, wiki, title FROM names")
            }
            self.weights = file.weights
        self.uses: dict[str, Counter[str]] = defaultdict(Counter)
        for wiki in run.wikis:
            for title, count in zip(
                *TITLES.columns(run.extraction(wiki).path, "title", "count").values(), strict=True
            ):
                self.uses[wiki][spelling_key(title, wiki)] += int(count)

    def answer(self, source: str, key: str, target: str) -> str | None:
        return self.name.get((self.topic.get((source, key)), target))

    def direct(self, source: str) -> set[tuple[str, str]]:
        """(target wiki, key) of the titles that have a confident answer."""
        sql = "SELECT target_language, source FROM alignments WHERE rank = 1 AND probability > ?"
        with closing(Database(self.out / f"{source}.sqlite")) as database:
            return {
                (wiki, spelling_key(title, source))
                for wiki, title in database.query(sql, CONFIDENT)
            }


def figures(served: Served) -> Rows:
    direct, uses = {wiki: served.direct(wiki) for wiki in served.uses}, Counter[str]()
    for source, target in permutations(served.uses, 2):
        for key, count in served.uses[source].items():
            by_topic, is_direct = (
                bool(served.answer(source, key, target)),
                (target, key) in direct[source],
            )
            uses.update(all=count, topics=count * by_topic, either=count * (by_topic or is_direct))
    verdicts = Counter[str]()
    for source, target, title, expected in confidence.subject_pairs():
        answer = served.answer(source, spelling_key(title, source), target)
        right = map(fold, f"{expected['usual']}/{expected['acceptable']}".split("/"))
        verdicts["none" if answer is None else "right" if fold(answer) in right else "wrong"] += 1
    shares = {
        "Section uses that topics answer": uses["topics"] / uses["all"],
        "Those, or with a confident direct answer": uses["either"] / uses["all"],
        "Commonest titles that topics answer": 1 - verdicts["none"] / verdicts.total(),
        "Of those, answered rightly": verdicts["right"] / (verdicts["right"] + verdicts["wrong"]),
    }
    return [{"Measure": name, "Share": f"{share:.1%}"} for name, share in shares.items()]


def judged_answers(served: Served) -> Iterator[dict[str, Any]]:
    """Of the test part, those that the topics still give."""
    found = [
        (
            row["drawn"],
            probability(
                served.weights, topic_terms(*(float(row[n]) for n in judged.TOPIC_EVIDENCE))
            ),
            row["acceptable"] == "1",
        )
        for row in judged.rows_of(judged.OF_TOPICS, judged.TEST)
        for source, target in [(f"{row['source_language']}wiki", f"{row['target_language']}wiki")]
        if served.answer(source, spelling_key(row["source"], source), target) == row["target"]
    ]
    drawn, probabilities, verdicts = map(np.array, zip(*found, strict=True))
    groups = {
        "All that topics answer, drawn by use": drawn == "all",
        f"Without a confident direct answer, above {CONFIDENT}": (drawn == "open")
        & (probabilities > CONFIDENT),
    }
    for name, rows in groups.items():
        means = {
            "Mean probability": probabilities[rows].mean(),
            "Acceptable": verdicts[rows].mean(),
        }
        yield {"Answers": name, "Judged": int(rows.sum())} | {
            n: f"{v:.3f}" for n, v in means.items()
        }


def settled(served: Served, target: str) -> Rows:
    """Each verdict is taken to settle all the uses that it applies to. The most used come first."""
    by_pair = sorted(
        (n for wiki, own in served.uses.items() if wiki != target for n in own.values()),
        reverse=True,
    )
    by_topic = Counter[int | None]()
    for wiki in served.uses.keys() - {target}:
        for key, count in served.uses[wiki].items():
            by_topic[served.topic.get((wiki, key))] += count
    del by_topic[None]
    uses = {
        "100 on topics": sum(count for _, count in by_topic.most_common(100)),
        "100 on pairs": sum(by_pair[:100]),
        "2,000 on pairs": sum(by_pair[:2000]),
    }
    return [
        {"Verdicts": name, f"Uses settled into {target}": f"{n / sum(by_pair):.1%}"}
        for name, n in uses.items()
    ]


def kept_ids(context: Context, wikis: list[str]) -> Iterator[dict[str, str]]:
    """Each change is exported into a copy of the folder's topics."""
    root, whole = context.workdir.root / "thinned", context.settings.out
    for dump in find_dumps(context, wikis):
        if not list((root / dump.wiki).glob("*/dumpstatus.json")):
            pages = [page for n, page in enumerate(read_pages(dump)) if n % 10 or not page.text]
            write_dump(root, dump.wiki, dump.snapshot, pages)

    def clustered(folder: Path, these: list[str], **given: Any) -> Path:
        run_to(context.with_settings(out=folder, **given), Selection.parse(these), "topics")
        return folder / TOPICS

    shutil.rmtree(aside := whole.with_name("topics"), ignore_errors=True)
    shutil.copytree(whole / "topics", aside / "thinned/topics")
    changes = {
        "A tenth of the articles removed": (
            whole / TOPICS,
            clustered(aside / "thinned", wikis, dumps=str(root)),
        )
    }
    for wiki, kind in {"gdwiki": "which is no hub", "plwiki": "which becomes a hub"}.items():
        fewer = shutil.copy(
            clustered(aside / wiki, [w for w in wikis if w != wiki]), aside / f"{wiki}.before"
        )
        changes[f"{wiki} added, {kind}"] = fewer, clustered(aside / wiki, wikis)
    for name, (old, new) in changes.items():
        with TopicFile(Path(old)) as before, TopicFile(new) as after:
            kept = 1 - moved_share(before, after)
        yield {"Change": name, "Uses that keep their topic's id": f"{kept:.1%}"}
