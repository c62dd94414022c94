import logging
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.accuracy import ablation, articles, confidence, data
from benchmarks.accuracy.neighbours import neighbour_ranks
from benchmarks.accuracy.study import CIPHER, CROWD, SMALL, Study, precision
from benchmarks.mirrors import wikis_of
from benchmarks.report import Report
from secalign.learning import tracking
from secalign.learning.labels import read_labels
from secalign.learning.metrics import flat_metrics, summarise
from secalign.pipeline.runner import featured, run_to
from secalign.runtime.context import open_context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings

Rows = list[dict[str, Any]]
PARTS = ("methods", "confidence", "ablation", "articles")


def compare_methods(report: Report, studies: dict[str, Study]) -> None:
    published, hub = studies["published"], studies["hub"]

    def every_rank(name: str) -> dict[str, np.ndarray]:
        directions = published.enciphered if name == CIPHER else published.plain
        plain, tuned = (
            neighbour_ranks(directions, hub.labels[name], tuned) for tuned in (False, True)
        )
        baselines = {"LaBSE neighbours": plain, "LaBSE, centred, by use": tuned}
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
    judged, (slope, intercept) = hub.tests["judged"], hub.listed
    print(
        "Fitted recalibration:",
        confidence.fit_recalibration(judged, slope * hub.scores["judged"] + intercept),
    )
    report.table("bands", confidence.bands(judged, hub.probability("judged")))
    answers = {
        m: confidence.first_answers(s.tests[CROWD], s.probability(CROWD))
        for m, s in studies.items()
    }
    report.table("thresholds", confidence.thresholds(answers, len(hub.tests[CROWD].queries)))
    figure = confidence.calibration_plot(judged, hub.probability("judged"), answers["hub"])
    figure.savefig(report.page.parent / "images/calibration.png", dpi=100)
    for method, study in studies.items():
        sides = {way.target.wiki: way for way in study.plain}
        titles = cache(lambda wiki, sides=sides: sides[wiki].wikis()[1].titles["title"])
        cells, misses = confidence.subjects(
            study.tests["subjects"], study.probability("subjects"), titles
        )
        if study is hub:
            print("\n".join(misses))
        shipped = study.context.with_settings(
            model="shipped", out=study.context.workdir.root / "out" / method
        )
        covered = confidence.coverage(run_to(shipped, Selection.parse(wikis)))
        rows.append({"Method": method} | cells | {"All sections with a confident answer": covered})
    report.table("subjects", rows)


def limits(hub: Study, wikis: list[str]) -> Rows:
    test, probability = hub.tests[CROWD], hub.probability(CROWD)
    rows = []
    for floor in sorted({0, hub.context.settings.floor, 0.1}):
        ranks = test.only(probability >= floor).answer_ranks(probability[probability >= floor])
        rows.append({"Setting": f"`--floor {floor}`"} | precision(test.queries, ranks))
    cut = hub.test(
        CROWD, featured(hub.context.with_settings(max_titles=2000), Selection.parse(wikis))
    )
    ranks = cut.answer_ranks(data.unseen_scores(hub.method, hub.taught, {CROWD: cut})[CROWD])
    return [*rows, {"Setting": "`--floor 0 --max-titles 2000`"} | precision(cut.queries, ranks)]


def ablate(report: Report, hub: Study) -> None:
    def measured(method: Any, taught: Any, tests: dict[str, Any]) -> dict[str, str]:
        scores, cells = data.unseen_scores(method, taught, tests), {}
        for name, title in {CROWD: "Labelled", CIPHER: "Enciphered", SMALL: "Small wikis"}.items():
            found = precision(tests[name].queries, tests[name].answer_ranks(scores[name]))
            cells[f"{title}: P@1, P@5"] = f"{found['P@1'][:5]}, {found['P@5'][:5]}"
        if "judged" in tests:
            cells["Judged: AUC"] = f"{confidence.separation(tests['judged'], scores['judged']):.3f}"
        return cells

    tests = {name: hub.tests[name] for name in (CROWD, CIPHER, SMALL, "judged")}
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


def compare_articles(report: Report, dumps: Path, workdir: Path) -> None:
    out = workdir / "out/hub"
    with open_context(
        load_settings(dumps=str(dumps), workdir=workdir, out=out, model="shipped")
    ) as context:
        run_to(context, Selection.parse(wikis_of(dumps)))
    cases = list(articles.read_cases(dumps, out))
    print("For joining.py:", articles.fit([case for case in cases if case.half == "tuning"]))
    report.table(
        "articles", list(articles.measure([case for case in cases if case.half == "test"]))
    )


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--dumps", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--labels", "labels_file", required=True, type=click.Path(path_type=Path))
@click.option("--workdir", default="work")
@click.option("--docs", type=click.Path(path_type=Path), default="docs")
def main(parts: tuple[str, ...], dumps: Path, labels_file: Path, workdir: str, docs: Path) -> None:
    """Rewrite the figures in docs/accuracy.md, and log them to MLflow."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("secalign").setLevel(logging.INFO)
    labels, report, wikis = read_labels(labels_file), Report(docs / "accuracy.md"), wikis_of(dumps)
    parts = parts or PARTS
    if "articles" in parts:
        compare_articles(report, dumps, Path(workdir))
    if not (parts := tuple(part for part in parts if part != "articles")):
        return
    methods = ("hub",) if parts == ("ablation",) else ("published", "hub")
    with open_context(load_settings(dumps=str(dumps), workdir=workdir)) as context:
        studies = {method: Study(context, wikis, labels, method) for method in methods}
        if "methods" in parts:
            compare_methods(report, studies)
            report.table("limits", limits(studies["hub"], wikis))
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
