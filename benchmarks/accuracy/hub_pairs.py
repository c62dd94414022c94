"""What `--pairs hubs` keeps of the answers between two wikis that are not hubs."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, permutations
from typing import Any

import numpy as np

from benchmarks.accuracy.confidence import SUBJECTS
from secalign import Alignments
from secalign.learning.labels import judged
from secalign.learning.model import shipped_model
from secalign.pipeline.runner import run_to
from secalign.release.curves import hub_terms, probability
from secalign.release.results import Results
from secalign.release.schema import CONFIDENT
from secalign.runtime.context import Context
from secalign.runtime.selection import Selection
from secalign.stages import hubs
from secalign.wikitext.spelling import fold

_ASKED = 150  # of each wiki's most used titles


def kept(context: Context, wikis: list[str]) -> Iterator[dict[str, Any]]:
    """Lookup answers on both sides. A title counts as often as it is used."""
    run = run_to(context, Selection.parse(wikis))
    few = context.with_settings(pairs="hubs", out=context.settings.out.with_name("hub-pairs"))
    run_to(few, Selection.parse(wikis))
    others = [wiki for wiki in wikis if wiki not in hubs.chosen(run)]
    folders = Alignments(context.settings.out), Alignments(few.settings.out)
    uses: dict[str, Counter[str]] = {wiki: Counter() for wiki in others}
    for wiki in others:
        with Results(context.settings.out) as results, results.database(wiki) as database:
            for title, count in database.query("SELECT title, count FROM sources"):
                uses[wiki][title] += count

    def confident(folder: Alignments, title: str, *pair: str) -> str | None:
        found = folder.lookup(title, *pair)[:1]
        return fold(found[0].target) if found and found[0].probability > CONFIDENT else None

    def row(name: str, asked: list[tuple[str, str, str, set[str] | None]]) -> dict[str, Any]:
        """Without a set of right answers, that of all pairs is taken as right."""
        totals: Counter[str] = Counter()
        for source, target, title, right in asked:
            every, some = (confident(folder, title, source, target) for folder in folders)
            if every and every in (right := right or {every}):
                count = uses[source][title]
                totals.update(titles=1, all=count, kept=count * (some in right))
                totals["other"] += count * (some is not None and some not in right)
        shares = {"Uses kept": totals["kept"], "With another answer": totals["other"]}
        return {"Answers of all pairs": name, "Titles": f"{totals['titles']:,}"} | {
            column: f"{count / totals['all']:.1%}" for column, count in shares.items()
        }

    rows = {(f"{one['language']}wiki", one["subject"]): one for one in SUBJECTS}
    commonest = [
        (
            source,
            target,
            one["usual"].split("/")[0],
            set(map(fold, filter(None, answers.split("/")))),
        )
        for (source, subject), one in rows.items()
        for target in others
        if source in others and target != source and (target, subject) in rows
        for answers in ["{usual}/{acceptable}".format(**rows[target, subject])]
    ]
    yield row("Right ones, for the commonest titles", commonest)
    sample = [
        (*one[:3], {fold(one.target)})
        for one in judged.judgements(judged.FIT)
        if one.acceptable and set(one[:2]) <= set(others)
    ]
    yield row("Right ones, in the judged sample", sample)
    most_used = [
        (source, target, title, None)
        for source, target in permutations(others, 2)
        for title, _ in uses[source].most_common(_ASKED)
    ]
    yield row(f"Confident ones, for each wiki's {_ASKED} most used titles", most_used)


def bands() -> Iterator[dict[str, Any]]:
    """The curve, on the judged answers that it was not fitted to."""
    rows, weights = (
        judged.rows_of(judged.OF_HUBS, judged.TEST),
        shipped_model("hub").weights("through_hubs"),
    )
    evidence = (np.array([float(row[name]) for row in rows]) for name in judged.HUB_EVIDENCE)
    chance = probability(weights, hub_terms(*evidence))
    is_right = np.array([row["acceptable"] == "1" for row in rows])
    for low, high in pairwise([0, 0.3, CONFIDENT, 0.9, 1]):
        own = (chance > low) & (chance <= high)
        means = {"Mean": f"{chance[own].mean():.2f}", "Acceptable": f"{is_right[own].mean():.2f}"}
        yield {"Probability": f"{low} to {high}", "Judged": int(own.sum())} | means
