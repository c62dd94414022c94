"""Titles past --max-titles, with the limit at 7% of the titles, as it is for the real enwiki."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import compress, pairwise, permutations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from benchmarks.accuracy import data, kyoto
from benchmarks.accuracy.study import CROWD, Study, precision
from secalign.compare.article import Reader
from secalign.convert.conversions import convert
from secalign.learning.comparing.weights import labelled_in
from secalign.learning.labels import judged
from secalign.learning.labels.article_pairs import TEST, covered, labelled_pair
from secalign.learning.model import shipped_model
from secalign.learning.probability.tail_fit import fit_shift
from secalign.learning.ranker.examples import as_exported
from secalign.pipeline.runner import featured, run_to
from secalign.release.results import Results
from secalign.release.schema import CONFIDENT
from secalign.runtime.context import Context
from secalign.runtime.selection import Selection
from secalign.stages.stage import Run
from secalign.store.extraction import Extraction
from secalign.store.wikitexts import Wikitexts, wikitexts_of
from secalign.wikimedia.wikis import cx_code
from secalign.wikitext.spelling import fold

SHARE = 0.07

Rows = Iterator[dict[str, Any]]


def limit_for(context: Context) -> int:
    run = run_to(context, Selection(["enwiki"], []), "extract")
    return int(SHARE * run.extraction("enwiki").manifest()["counts"]["titles"])


def _exports(context: Context, selection: Selection, name: str) -> Iterator[tuple[str, Run]]:
    for limit in (0, limit_for(context)):
        out = context.workdir.root / "out" / f"{name}-{limit}"
        limited = context.with_settings(max_titles=limit, out=out, model="shipped", force=True)
        yield f"`--max-titles {limit}`", run_to(limited, selection, "export")


def _share(flags: list[bool]) -> str:
    return f"{np.mean(flags):.1%} of {len(flags):,}"


def used_once(context: Context, corpus: Path) -> Rows:
    """Of the Kyoto titles whose article has a sibling, in both directions."""
    context, answers = kyoto.mirror(context, corpus), kyoto.translations(corpus)
    for setting, run in _exports(context, Selection.parse(kyoto.WIKIS), "kyoto"):
        right, confident, wrongly = [], [], []
        for way in permutations(kyoto.WIKIS):
            with Results(run.settings.out) as results, results.database(way[0]) as database:
                for title, in_sibling in _once_with_siblings(run, *way):
                    first = next(iter(database.answers(title, way[1])), None)
                    is_sure = bool(first and first.probability > CONFIDENT)
                    if there := answers[way[0], fold(title)] & in_sibling:
                        right.append(bool(first and fold(first.target) in there))
                        confident.append(right[-1] and is_sure)
                    elif not (first and fold(first.target) in answers[way[0], fold(title)]):
                        wrongly.append(is_sure)
        yield {
            "Setting": setting,
            "Right first": _share(right),
            "And above 0.6": f"{np.mean(confident):.1%}",
            "Above 0.6 without a translation": _share(wrongly),
        }


def _once_with_siblings(run: Run, *way: str) -> Iterator[tuple[str, set[str]]]:
    ours, theirs = (Extraction(run.extraction(wiki).path) for wiki in way)
    own, siblings = (side.outlines(side.items()) for side in (ours, theirs))
    titles = {item: [row["title"] for row in own.of(item)] for item in ours.items().tolist()}
    uses = Counter(fold(title) for some in titles.values() for title in some)
    for item in np.intersect1d(ours.items(), theirs.items()).tolist():
        there = {fold(row["title"]) for row in siblings.of(item)}
        yield from ((title, there) for title in titles[item] if uses[fold(title)] == 1)


def present_in_cxserver(context: Context, wikis: list[str], half: str = TEST) -> Rows:
    """By cxserver's rule, over the default export: a row's exact titles stand in both articles."""
    pairs = {row[1:3] for row in covered(half)}
    for setting, run in _exports(context, Selection.parse(wikis), "sample"):
        path = run.settings.out.with_suffix(".db")
        convert(run.settings.out, "cxserver", path, None, *map(set, zip(*pairs, strict=True)), True)
        offered = defaultdict(set)
        with closing(sqlite3.connect(path)) as db:
            for *asked, target, _ in db.execute("SELECT * FROM titles"):
                offered[tuple(asked)].add(target)
        workdir, verdicts = run.context.workdir, []
        texts = {wiki: Wikitexts(wikitexts_of(workdir, run.ref(wiki)).path) for wiki in wikis}
        for row, item in labelled_in(texts, half):
            layouts = (
                Reader(wiki, texts[wiki].items).read(texts[wiki].article(item)[1]).layout
                for wiki in row[1:3]
            )
            pair = labelled_pair(row, *layouts)
            for part in pair.source.tops:
                titles = offered[*map(cx_code, pair.wikis), part.title]
                if found := [top for top in pair.target.tops if top.title in titles]:
                    right = pair.right_for(part) or set()
                    verdicts.append(any(not right.isdisjoint(top.headings) for top in found))
        yield {
            "Setting": setting,
            "Rightly present": sum(verdicts),
            "Wrongly present": len(verdicts) - sum(verdicts),
        }


def bands() -> Rows:
    """Of the judged first answers that the level was not fitted to."""
    rows = judged.rows_of(judged.OF_TAIL, judged.TEST)
    said = expit(logit([float(row["foretold"]) for row in rows]) + fit_shift())
    acceptable = np.array([row["acceptable"] == "1" for row in rows])
    for low, high in pairwise((0, CONFIDENT, shipped_model("hub").safe_threshold, 1)):
        chosen = (said > low) & (said <= high)
        yield {
            "Probability": f"{low} to {high}",
            "Judged": chosen.sum(),
            "Mean": f"{said[chosen].mean():.2f}",
            "Acceptable": f"{acceptable[chosen].mean():.2f}",
        }


def of_published(hub: Study, published: Study, wikis: list[str]) -> Rows:
    """The labelled sources that `published` has in its top five, by rankers that never saw them."""
    found = {
        query[:3] for query in compress(published.tests[CROWD].queries, published.ranks(CROWD) <= 5)
    }
    for limit in (0, limit_for(hub.context)):
        context = hub.context.with_settings(max_titles=limit)
        test = hub.test(CROWD, featured(context, Selection.parse(wikis)))
        raw = data.unseen_scores(hub.method, hub.taught, {CROWD: test})[CROWD]
        scores = hub.calibrated(raw)
        chances = shipped_model("hub").probabilities(scores, test.query, test.reader(hub.method))
        kept = chances >= context.settings.floor
        ranks = test.only(kept).answer_ranks(as_exported(chances, scores)[kept])
        asked = np.array([query[:3] in found for query in test.queries])
        yield (
            {"Setting": f"`--max-titles {limit}`"}
            | precision(test.queries, ranks)
            | {"Of those that `published` has": _share((ranks[asked] <= 5).tolist())}
        )
