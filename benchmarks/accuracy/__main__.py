import logging
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.accuracy import (
    ablation,
    articles,
    confidence,
    data,
    growth,
    hub_pairs,
    kyoto,
    outlines,
    tail,
    topic_coverage,
    topics,
    unseen_wikis,
)
from benchmarks.accuracy import report as reporting
from benchmarks.accuracy.neighbours import BASELINES, neighbour_ranks
from benchmarks.accuracy.study import CIPHER, CROWD, REMOVED, SMALL, Study, precision
from benchmarks.mirrors import wikis_of
from benchmarks.report import Report
from secalign.learning.evaluation.metrics import flat_metrics, summarise
from secalign.learning.labels.translations import Labels, read_labels
from secalign.learning.model import shipped_model
from secalign.learning.registry import tracking
from secalign.pipeline.runner import featured, run_to
from secalign.release.schema import CONFIDENT
from secalign.runtime.context import Context, open_context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings

Rows = list[dict[str, Any]]
PARTS = (
    "methods",
    "confidence",
    "ablation",
    "articles",
    "kyoto",
    "growth",
    "topics",
    "report",
    "hubs",
    "wikis",
    "tail",
    "outlines",
)


def compare_methods(report: Report, studies: dict[str, Study]) -> None:
    published, hub = studies["published"], studies["hub"]

    def every_rank(name: str) -> dict[str, np.ndarray]:
        directions = published.enciphered if name == CIPHER else published.plain
        baselines = {one: neighbour_ranks(directions, hub.labels[name], one) for one in BASELINES}
        return baselines | {method: study.ranks(name) for method, study in studies.items()}

    queries, ranks = hub.tests[CROWD].queries, every_rank(CROWD)
    rows = [{"Counting": "open", "Method": m} | precision(queries, r) for m, r in ranks.items()]
    ways = {
        "reachable": (True, "reachable"),
        "reached by published": (np.isfinite(ranks["published"]), "open"),
    }
    rows += [
        {"Counting": name, "Method": method} | precision(queries, ranks[method], *way)
        for name, way in ways.items()
        for method in studies
    ]
    report.table("methods", rows)

    rows = []
    for name in list(hub.labels)[1:]:
        queries = hub.tests[name].queries
        rows += [
            {"Test": name, "Method": m} | precision(queries, r) for m, r in every_rank(name).items()
        ]
        if name == CIPHER:
            others = np.array(["ruwiki" not in query[:2] for query in hub.taught.queries])
            taught, test = hub.taught.only(others[hub.taught.query]), hub.tests[name]
            scores = data.unseen_scores(hub.method, taught, {name: test})[name]
            rows.append(
                {"Test": name, "Method": "hub, trained without ruwiki"}
                | precision(queries, test.answer_ranks(scores))
            )
    report.table("small wikis", rows)


def measure_confidence(report: Report, studies: dict[str, Study], wikis: list[str]) -> None:
    hub, rows = studies["hub"], []
    removed = hub.tests[REMOVED]
    asked = np.array([query.answerable for query in removed.queries])
    still = np.unique(removed.query[hub.probability(REMOVED) > CONFIDENT])
    figures = {
        f"Titles still answered above {CONFIDENT} without their right answers": asked[still].sum()
        / asked.sum(),
    }
    report.table("doubt", [{"Measure": name, "Share": f"{n:.1%}"} for name, n in figures.items()])
    answers = {
        m: confidence.first_answers(s.tests[CROWD], s.scores[CROWD], s.probability(CROWD))
        for m, s in studies.items()
    }
    report.table("thresholds", confidence.thresholds(answers, len(hub.tests[CROWD].queries)))
    for method, study in studies.items():
        sides = {way.target.wiki: way for way in study.plain}
        titles = cache(lambda wiki, sides=sides: sides[wiki].wikis()[1].titles["title"])
        cells, misses = confidence.subjects(
            study.tests["subjects"], study.scores["subjects"], study.probability("subjects"), titles
        )
        if study is hub:
            print("\n".join(misses))
        shipped = study.context.with_settings(
            model="shipped", out=study.context.workdir.root / "out" / method
        )
        covered = confidence.coverage(run_to(shipped, Selection.parse(wikis)))
        rows.append({"Method": method} | cells | {"All sections with a confident answer": covered})
    report.table("subjects", rows)


def limits(hub: Study) -> Rows:
    test, probability = hub.tests[CROWD], hub.probability(CROWD)
    rows = []
    for floor in sorted({0, hub.context.settings.floor, 0.1}):
        ranks = test.only(probability >= floor).answer_ranks(
            hub.scores[CROWD][probability >= floor]
        )
        rows.append({"Setting": f"`--floor {floor}`"} | precision(test.queries, ranks))
    return rows


def on_kyoto(context: Context, corpus: Path) -> Rows:
    context, labels = kyoto.mirror(context, corpus), kyoto.labels(corpus, half=1)
    plain, placed = (
        featured(context.with_settings(method=method), Selection.parse(kyoto.WIKIS))
        for method in ("published", "hub")
    )
    test = data.tested(placed, labels)
    ranks = {baseline: neighbour_ranks(plain, labels, baseline) for baseline in BASELINES}
    ranks["hub"] = test.answer_ranks(test.scored_by(shipped_model("hub")))
    return [{"Method": name} | precision(test.queries, found) for name, found in ranks.items()]


def measure_topics(report: Report, context: Context, wikis: list[str]) -> None:
    context = context.with_settings(model="shipped", out=context.workdir.root / "out/hub")
    served = topics.Served(run_to(context, Selection.parse(wikis)))
    outlines = topic_coverage.Outlines(served.out)
    share = {
        "Measure": "Top-level headings with a topic",
        "Share": f"{outlines.share_with_a_topic():.1%}",
    }
    report.table("served", [share, *topics.figures(served)])
    report.table("countries", list(topic_coverage.countries(outlines)))
    report.table("judged", list(topics.judged_answers(served)))
    report.table("settled", topics.settled(served, "gdwiki"))
    report.table("ids", list(topics.kept_ids(context, wikis)))


def ablate(report: Report, hub: Study) -> None:
    def measured(method: Any, taught: Any, tests: dict[str, Any]) -> dict[str, str]:
        scores, cells = data.unseen_scores(method, taught, tests), {}
        for name, title in {CROWD: "Labelled", CIPHER: "Enciphered", SMALL: "Small wikis"}.items():
            found = precision(tests[name].queries, tests[name].answer_ranks(scores[name]))
            cells[f"{title}: P@1, P@5"] = f"{found['P@1'][:5]}, {found['P@5'][:5]}"
        return cells

    tests = {name: hub.tests[name] for name in (CROWD, CIPHER, SMALL)}
    variants = ablation.of_training(hub.taught)
    report.table(
        "training", [{"Left out": name} | measured(*variant, tests) for name, *variant in variants]
    )
    rows, wikis = (
        [],
        {wiki for name in (CROWD, SMALL) for pair in hub.labels[name].answers for wiki in pair},
    )
    for name, patch in ablation.of_placing().items():
        with patch:
            plain, blind = (
                ablation.placed_again(ways, wikis) for ways in (hub.plain, hub.enciphered)
            )
        tests = {n: hub.test(n, blind if n == CIPHER else plain) for n in (CROWD, CIPHER, SMALL)}
        rows.append({"Left out": name} | measured(hub.method, tests[CROWD], tests))
    report.table("placing", rows)


def compare_articles(report: Report, dumps: Path, workdir: Path, corpus: Path | None) -> None:
    out = workdir / "out/hub"
    with open_context(
        load_settings(dumps=str(dumps), workdir=workdir, out=out, model="shipped")
    ) as context:
        run = run_to(context, Selection.parse(wikis_of(dumps)))
        for name, rows in zip(
            ("articles", "article bands"), articles.on_real_pairs(run), strict=True
        ):
            report.table(name, rows)
    if corpus:
        report.table("translations", list(articles.on_translations(out, corpus)))


def on_unseen_wikis(report: Report, dumps: Path, workdir: Path, labels: Labels) -> None:
    with open_context(load_settings(dumps=str(dumps), workdir=workdir)) as context:
        ways = featured(context, Selection.parse(wikis_of(dumps)))
        unseen = unseen_wikis.UnseenWikis(context, ways, labels)
        for table in (unseen_wikis.commonest, unseen_wikis.unanswered, unseen_wikis.bands):
            report.table(table.__name__, list(table(unseen)))
        report.table("evidence", list(unseen_wikis.evidence(unseen)))
        of_report = Report(report.page.with_name("report.md"))
        of_report.table("whole wikis", list(unseen_wikis.estimates(unseen)))


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--dumps", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--labels", "labels_file", required=True, type=click.Path(path_type=Path))
@click.option("--kyoto", "corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--whole", type=click.Path(exists=True, path_type=Path), help="The tree of 27 wikis.")
@click.option("--workdir", default="work")
@click.option("--docs", type=click.Path(path_type=Path), default="docs")
def main(
    parts: tuple[str, ...],
    dumps: Path,
    labels_file: Path,
    corpus: Path | None,
    whole: Path | None,
    workdir: str,
    docs: Path,
) -> None:
    """Rewrite the figures in docs/accuracy.md, and log them to MLflow."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("secalign").setLevel(logging.INFO)
    labels, report, wikis = read_labels(labels_file), Report(docs / "accuracy.md"), wikis_of(dumps)
    parts = parts or PARTS
    if "wikis" in parts and whole:
        on_unseen_wikis(report, whole, Path(workdir) / "whole", labels)
    if "articles" in parts:
        compare_articles(report, dumps, Path(workdir), corpus)
    with open_context(load_settings(dumps=str(dumps), workdir=workdir)) as context:
        if "kyoto" in parts and corpus:
            report.table("kyoto", on_kyoto(context, corpus))
        if "tail" in parts:
            report.table("tail bands", list(tail.bands()))
            report.table("tail present", list(tail.present_in_cxserver(context, wikis)))
        if "tail" in parts and corpus:
            report.table("tail kyoto", list(tail.used_once(context, corpus)))
        if "topics" in parts:
            measure_topics(Report(docs / "topics.md"), context, wikis)
        shipped = context.with_settings(out=Path(workdir).resolve() / "out/hub", model="shipped")
        if "report" in parts:
            entries = reporting.reports(run_to(shipped, Selection.parse(wikis)))
            Report(docs / "report.md").table("estimate", list(reporting.figures(entries)))
        if "outlines" in parts:
            out = run_to(shipped, Selection.parse(wikis), "export").settings.out
            report.table("outlines", list(outlines.scores(out)))
        if "hubs" in parts:
            report.table("through hubs", list(hub_pairs.kept(shipped, wikis)))
            report.table("hub bands", list(hub_pairs.bands()))
        if "growth" in parts:
            report.table("growth", list(growth.confident_answers(context)))
    if not (parts := tuple(part for part in parts if part in PARTS[:3])):
        return
    methods = ("hub",) if parts == ("ablation",) else ("published", "hub")
    with open_context(load_settings(dumps=str(dumps), workdir=workdir)) as context:
        studies = {method: Study(context, wikis, labels, method) for method in methods}
        if "methods" in parts:
            compare_methods(report, studies)
            report.table("limits", limits(studies["hub"]))
            report.table(
                "tail labels", list(tail.of_published(*map(studies.get, methods[::-1]), wikis))
            )
        if "confidence" in parts:
            measure_confidence(report, studies, wikis)
        if "ablation" in parts:
            ablate(report, studies["hub"])
        for method, study in studies.items():
            with tracking.new_run(context.settings, f"study {method}", {"kind": "study"}) as mlflow:
                mlflow.log_params({"method": method, "labels": labels.origin})
                mlflow.log_metrics(
                    flat_metrics(summarise(study.tests[CROWD].queries, study.ranks(CROWD)))
                )
                for name, table in report.tables.items():
                    mlflow.log_text(table, f"{name}.md")


main()
