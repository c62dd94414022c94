import logging
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy import data, studies
from benchmarks.report import Report
from secalign.learning import fitting, tracking
from secalign.learning.labels import read_labels
from secalign.learning.metrics import flat_metrics, summarise
from secalign.runtime.context import open_context
from secalign.runtime.settings import load_settings

LABELLED = ["enwiki", "eswiki", "frwiki", "jawiki", "ruwiki"]
SMALL = "ext,frp,gan,gd,mwl,rue"


def calibration_plot(answers: dict[str, tuple[np.ndarray, np.ndarray]], sources: int) -> Figure:
    figure = Figure(figsize=(9, 4), layout="constrained")
    reliability, coverage = figure.subplots(1, 2)
    reliability.plot([0, 1], [0, 1], ":", color="grey")
    for method, (probability, is_right) in answers.items():
        order = np.argsort(-probability)
        tenths = np.array_split(order, 10)
        means = [[values[rows].mean() for rows in tenths] for values in (probability, is_right)]
        reliability.plot(*means, "o-", label=method)
        answered = np.arange(1, len(order) + 1)
        coverage.plot(answered[20:] / sources, (np.cumsum(is_right[order]) / answered)[20:])
    reliability.set(
        title="Reliability of the first answer", xlabel="Probability", ylabel="Share right"
    )
    coverage.set(
        title="As the threshold falls", xlabel="Coverage", ylabel="Precision", ylim=(0, 1.02)
    )
    reliability.legend()
    return figure


@click.command()
@click.option("--dumps", required=True)
@click.option("--labels", "labels_file", required=True, type=click.Path(path_type=Path))
@click.option("--workdir", default="work")
@click.option("--docs", type=click.Path(path_type=Path), default="docs")
def main(dumps: str, labels_file: Path, workdir: str, docs: Path) -> None:
    """Rewrite the figures in docs/accuracy.md, and log them to MLflow."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("secalign").setLevel(logging.INFO)
    labels, report = read_labels(labels_file), Report(docs / "accuracy.md")
    checks, wikis = read_labels(Path(__file__).with_name("small_wikis.tsv")), ",".join(LABELLED)
    with open_context(load_settings(dumps=dumps, workdir=workdir, method="extended")) as context:
        cipher = data.altered_mirror(
            context, "cipher", ["enwiki", "frwiki", "ruwiki"], data.encipher_russian
        )
        plain, enciphered, small = {}, {}, {}
        for method in ("published", "extended"):
            plain[method] = data.load(data.with_settings(context, method=method), wikis, labels)
            small[method] = data.load(
                data.with_settings(context, method=method), "en", checks, SMALL, False
            )
            enciphered[method] = data.load(
                data.with_settings(cipher, method=method),
                "en,fr,ru",
                data.enciphered_labels(labels),
            )
        quarter = data.load(
            data.altered_mirror(context, "quarter", LABELLED, data.keep_a_quarter), wikis, labels
        )
        limits = {
            f"`--{name.replace('_', '-')} {value}`": data.load(
                data.with_settings(context, **{name: value}), wikis, labels, augmentations=False
            )
            for name, value in (("max_titles", 2000), ("pool_titles", 2000))
        }

    extended, questions = plain["extended"], plain["extended"].tested.questions
    scores = {method: dataset.scores() for method, dataset in plain.items()}
    ranks = {method: plain[method].tested.answer_ranks(found) for method, found in scores.items()}
    report.table("methods", studies.comparison(questions, ranks))
    hard = []
    for method, dataset in enciphered.items():
        russian = [studies.involves(question, "ruwiki") for question in dataset.tested.questions]
        found = studies.precision(dataset.tested.questions, dataset.ranks(), russian)
        hard.append({"Test": "ruwiki enciphered", "Method": method} | found)
    for method, dataset in small.items():
        raw = fitting.fit(dataset.method, plain[method].taught).predict(dataset.tested.matrix)
        found = studies.precision(dataset.tested.questions, dataset.tested.answer_ranks(raw))
        hard.append({"Test": "enwiki into six small wikis", "Method": method} | found)
    report.table("unknown languages", hard)
    answers = {
        method: studies.first_answers(plain[method], found) for method, found in scores.items()
    }
    report.table("thresholds", studies.thresholds(answers, len(questions)))
    figure = calibration_plot(answers, len(questions))
    figure.savefig(docs / "images/calibration.png", dpi=100)
    report.table("transfer", studies.transfer(extended, ranks["extended"], quarter))
    pruned = {
        name: replace(extended, tested=found.tested).ranks() for name, found in limits.items()
    }
    report.table(
        "pruning",
        [{"Setting": name} | studies.precision(questions, found) for name, found in pruned.items()],
    )
    report.table("ablation", studies.ablation(extended, enciphered["extended"]))

    for method, found in ranks.items():
        with tracking.new_run(context.settings, f"study {method}", {"kind": "study"}) as mlflow:
            mlflow.log_params({"method": method, "labels": labels.origin})
            mlflow.log_metrics(flat_metrics(summarise(questions, found)))
            mlflow.log_figure(figure, "calibration.png")
            for name, table in report.tables.items():
                mlflow.log_text(table, f"{name}.md")


main()
