"""The topics stage: titles that name one subject in all wikis, from the pairs that include a hub.

The hubs' titles are clustered once, and each other wiki's join those clusters on their own. So a
wiki's topics depend only on itself and the hubs, as its alignments do.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import permutations
from typing import cast

from secalign.database.schema import LICENCE
from secalign.database.topic_file import TOPICS, TopicFile
from secalign.errors import MissingInputError, SecalignError
from secalign.stages import hubs, score
from secalign.stages.export import release
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, on_spark, once_per_run
from secalign.stages.topics.cluster_jobs import cluster_hubs, join_wiki
from secalign.stages.topics.publication import Publication, stored_wikis
from secalign.stages.topics.topic_tables import Joined
from secalign.store.artifact import Artifact
from secalign.store.vocabulary import OutlinedWiki

VERSION = 2
NAME = "topics"

Way = tuple[str, str]


def _wikis(run: Run) -> list[str]:
    """A wiki that was turned down as a hub takes part only if the run aligns it."""
    aligned = set(run.selection.wikis) - run.held
    return [wiki for wiki in run.wikis if wiki in aligned or wiki in hubs.expected(run)]


def _opened(run: Run, wiki: str) -> OutlinedWiki:
    return cast(OutlinedWiki, hubs.opened(run, wiki))


def _with_hubs(run: Run, wiki: str) -> list[Way]:
    return [way for hub in hubs.expected(run) if hub != wiki for way in ((wiki, hub), (hub, wiki))]


def _artifact(run: Run, name: str, ways: Sequence[Way], *others: Artifact) -> Artifact:
    keys = [one.key for one in (*others, *(run.artifact("score", *way) for way in ways))]
    return run.context.workdir.artifact(NAME, name, VERSION, keys)


@once_per_run
def _clusters(run: Run) -> Artifact:
    chosen = hubs.chosen(run)
    placed = (run.artifact("place", hub) for hub in chosen)
    return _artifact(run, "+".join([*chosen[:8], "hubs"]), list(permutations(chosen, 2)), *placed)


@once_per_run
def _members(run: Run, wiki: str) -> Artifact:
    return _artifact(run, wiki, _with_hubs(run, wiki), run.artifact("place", wiki), _clusters(run))


def _publication(run: Run, wikis: Sequence[str]) -> Publication:
    return Publication(
        run.settings.out,
        {wiki: Joined(run.ref(wiki).snapshot, _members(run, wiki)) for wiki in sorted(wikis)},
        release.topic_verdicts(run),
        {"weights": json.dumps(run.require_model().weights("topics")), "licence": LICENCE},
        run.settings.force,
    )


def _is_older(run: Run) -> bool:
    stored = {} if run.settings.force else stored_wikis(run.settings.out / TOPICS)
    return any(run.ref(wiki).snapshot < stored[wiki][0] for wiki in _wikis(run) if wiki in stored)


class _Left(Publication):
    """The folder has topics of a later month."""

    def is_ready(self) -> bool:
        return True


def job(run: Run) -> Job:
    wanted = _publication(run, _wikis(run))
    return Job(NAME, _Left(**vars(wanted)), is_left=True) if _is_older(run) else Job(NAME, wanted)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """A wiki that fails is named, and the others get their topics."""
    release.prepare(run)
    scratch, chosen, own = run.context.scratch, hubs.chosen(run), release.of(run)
    lacking = [wiki for wiki in _wikis(run) if not _members(run, wiki).is_ready()]
    among_hubs = list(permutations(chosen, 2)) * (not _clusters(run).is_ready())
    ways = sorted({way for wiki in lacking for way in _with_hubs(run, wiki)}.union(among_hubs))
    failed = _score_the_rest(run, ways)
    scores = {way: run.artifact("score", *way) for way in ways}
    paths = {way: artifact.path for way, artifact in scores.items() if artifact.is_ready()}
    if lacking and not _clusters(run).is_ready():
        if not paths.keys() >= set(among_hubs):
            return failed | {NAME: MissingInputError("A pair of hubs has no scores. Run again.")}
        opened = [_opened(run, hub) for hub in chosen]
        make = partial(
            cluster_hubs, opened, {w: paths[w] for w in among_hubs}, _clusters(run), scratch
        )
        if refused := on_spark(run, [Job(NAME, _clusters(run), make)]):
            return failed | refused
    joins = []
    for wiki in (wiki for wiki in lacking if paths.keys() >= set(_with_hubs(run, wiki))):
        given = _opened(run, wiki), {way: paths[way] for way in _with_hubs(run, wiki)}
        make = partial(join_wiki, *given, _clusters(run).path, _members(run, wiki), scratch)
        joins.append(Job(wiki, _members(run, wiki), make, 100 + run.size(wiki).sections))
    failed |= on_spark(run, joins)
    done = [wiki for wiki in _wikis(run) if _members(run, wiki).is_ready()]
    try:
        if not set(done) >= set(chosen):
            raise MissingInputError("A hub has no topics. Run again.")
        ids_from = own.archive_of and own.archive_of / TOPICS
        for notice in _publication(run, done).write(ids_from, own.max_changed):
            run.notify(notice)
    except SecalignError as error:
        failed[NAME] = error
    return failed


def _score_the_rest(run: Run, ways: Sequence[Way]) -> Failures:
    """The pairs with a hub that the run doesn't export."""
    wanted = set(ways) - set(run.directions)
    placed = {
        w for w in {wiki for way in wanted for wiki in way} if run.artifact("place", w).is_ready()
    }
    jobs = [score.job(run, *way) for way in sorted(wanted) if placed >= set(way)]
    missing = [one for one in jobs if not one.output.is_ready()]
    return score.build(run, missing) if missing else {}


def conclude(run: Run) -> None:
    for artifact in (_clusters(run), *(_members(run, wiki) for wiki in _wikis(run))):
        artifact.note_use()
    if run.topic_corrections and run.outputs:
        for notice in _idle_verdicts(run):
            run.notify(notice)


def _idle_verdicts(run: Run) -> Iterator[str]:
    with closing(TopicFile(run.settings.out / TOPICS)) as topics:
        homeless = {
            tuple(row[:5]) for row in topics.query("SELECT * FROM corrections WHERE topic IS NULL")
        }
        others = sorted(topics.wikis.keys() - set(run.selection.wikis))
    for wikis, rows in run.topic_corrections.items():
        for one in (one for one in rows if (*wikis, *one[:3]) in homeless):
            yield (
                f"{run.settings.corrections}, line {one.line}: {one.source!r} has no topic in "
                f"{wikis[0]}, so the verdict holds for its own pair only."
            )
    if others := [wiki for wiki in others if (run.settings.out / f"{wiki}.sqlite").exists()]:
        yield (
            f"Lookup follows the verdicts on topics from now on. The tables of {len(others)} "
            f"other wikis, such as {others[0]}, get them at their next export."
        )


def describe(run: Run) -> Iterator[str]:
    for path in run.outputs:
        with closing(TopicFile(path)) as topics:
            count, uses = next(topics.query("SELECT count(*), total(uses) FROM topics"))
            share = uses / max(topics.one("SELECT sum(uses) FROM wikis"), 1)
            yield f"{count:,} topics hold {share:.0%} of the headings of {len(topics.wikis)} wikis"


def cost(run: Run) -> Cost:
    ways = {way for wiki in _wikis(run) for way in _with_hubs(run, wiki)} - set(run.directions)
    sizes = [run.size(wiki) for wiki in _wikis(run)]
    titles, sections = sum(size.titles for size in sizes), sum(size.sections for size in sizes)
    seconds = (
        sum(score.cost(run, *way).core_seconds for way in ways) + 1e-5 * titles + 2e-6 * sections
    )
    hub_titles = sum(run.size(hub).titles for hub in hubs.expected(run))
    return Cost(seconds, 130 * titles + 15 * sections, 1e-5 * hub_titles + 2e-5 * titles)


STAGE = Stage(job, cost, reads=lambda run: (), build=build, conclude=conclude, describe=describe)
