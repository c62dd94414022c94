"""The match stage: the matching sections of all articles that two wikis share, as a table."""

import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from secalign.compare.comparer import Comparer
from secalign.errors import SecalignError
from secalign.progress import log
from secalign.release.results import Results
from secalign.runtime.context import Context
from secalign.runtime.spark import outcome
from secalign.scratch import replacing
from secalign.stages import publishing, released
from secalign.stages.match.image_uses import ImageUses
from secalign.stages.match.rows import MATCHES, Sources, match_articles
from secalign.stages.stage import Cost, Failures, Job, Run, Stage
from secalign.store.artifact import Artifact
from secalign.store.wikitexts import Wikitexts, has_page_ids, wikitexts_of
from secalign.store.workdir import WikiRef

VERSION = 3
ARTICLES_PER_TASK = 2_000


def matching(context: Context, out: Path, source: WikiRef, target: WikiRef) -> Job:
    """Its `make` runs in the driver, and hands out the articles."""
    workdir, wikis = context.workdir, (source.wiki, target.wiki)
    texts = [wikitexts_of(workdir, ref) for ref in (source, target)]
    inputs = {"read": [one.key for one in texts], "export": Results(out).fingerprint(wikis)}
    results, others = Results(out), {}
    for wiki in sorted(results.files().keys() - set(wikis)) if results.has_topics else ():
        if ref := released.outlined(workdir, wiki, source.snapshot):
            others[wiki] = workdir.extraction(ref).path
    inputs["extract"] = [path.name for path in others.values()]
    if older := [one.path for one in texts if one.is_ready() and not has_page_ids(one.path)]:
        inputs["without page ids"] = [path.name for path in older]
    output = workdir.artifact("match", "/".join(wikis), VERSION, inputs)
    given = Sources(out.resolve(), wikis, (texts[0].path, texts[1].path))
    return Job("-".join(wikis), output, partial(_match, context, given, others, output))


def _match(context: Context, given: Sources, others: dict[str, Path], output: Artifact) -> None:
    with Results(given.out) as results, Comparer(results, *given.wikis) as comparer:
        if comparer.weights.warning:
            log.warning("%s", comparer.weights.warning)
    for wiki, kept in zip(given.wikis, given.texts, strict=True):
        if not has_page_ids(kept):
            remedy = f"For those, delete {kept} and run this again"
            log.warning("An earlier release kept %s's text without page ids. %s.", wiki, remedy)
    with closing(Wikitexts(given.texts[0])) as ours, closing(Wikitexts(given.texts[1])) as theirs:
        items = np.intersect1d(ours.with_text(), theirs.with_text())
    starts = range(0, len(items), ARTICLES_PER_TASK)
    parts = [Artifact(context.scratch / f"match-{output.key}/{start}") for start in starts]
    tasks = [
        (partial(match_articles, given, items[at : at + starts.step], part, context.scratch), 1.0)
        for at, part in zip(starts, parts, strict=True)
    ]
    outcomes = context.engine.run(tasks) if len(tasks) > 1 else [work() for work, _ in tasks]
    for error in filter(None, outcomes):
        raise error
    with (
        Results(given.out) as results,
        Comparer(results, *given.wikis).hold() as comparer,
        output.build(context.scratch) as draft,
        MATCHES.writer(draft.path) as writer,
    ):
        counts = Counter(articles=0, rows=0)
        uses = ImageUses((part.path for part in parts), others, comparer.topics)
        for part in parts:
            for batch in MATCHES.batches(part.path):
                writer.write_batch(uses.counted(batch, given.wikis[0]))
            counts.update(part.manifest()["counts"])
            draft.dropped.update(part.manifest()["dropped"])
            part.discard()
        draft.counts = dict(counts)


def save_table(table: Path, destination: Path) -> None:
    with replacing(destination) as draft:
        shutil.copyfile(table, draft)


def is_asked_for(run: Run, source: str, target: str) -> bool:
    return source in (run.settings.match_from or "").split(",")


def job(run: Run, source: str, target: str) -> Job:
    if publishing.is_outdated(run, source, target):
        return publishing.left(run, f"match {source}-{target}")
    found = matching(run.context, run.settings.out, run.ref(source), run.ref(target))
    return found._replace(name=f"match {found.name}")


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """One at a time, since each hands out its own articles."""
    results = {one.name: outcome(one.make, run.context.engine.log) for one in jobs if one.make}
    return {name: error for name, error in results.items() if isinstance(error, SecalignError)}


def conclude(run: Run) -> None:
    publishing.publish_tables(run, MATCHES)


def cost(run: Run, source: str, target: str) -> Cost:
    sections = min(run.size(source).sections, run.size(target).sections)
    return Cost(1 + 2e-3 * sections, 250 * sections)


STAGE = Stage(job, cost, build=build, conclude=conclude)
