"""The topics stage: titles that name one subject in all wikis, from the pairs that include a hub.

The hubs' titles are clustered once, and each other wiki's join those clusters on their own. So a
wiki's topics depend only on itself and the hubs, as its alignments do.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import cast

from secalign.convert.topic_changes import moved_share
from secalign.errors import HeldBackError, MissingInputError, SecalignError
from secalign.release import topic_writer
from secalign.release.folder import TOPICS
from secalign.release.results import Results
from secalign.release.schema import LICENCE
from secalign.release.topic_file import TopicFile
from secalign.release.topic_writer import Joined
from secalign.stages import hubs, publishing, score
from secalign.stages.stage import Cost, Failures, InFolder, Job, Run, Stage, on_spark, once_per_run
from secalign.stages.topics.cluster_jobs import cluster_hubs, join_wiki
from secalign.stages.topics.outlines import OUTLINES_FILE
from secalign.store.artifact import Artifact
from secalign.store.tables import MEMBERS, NAMES, NESTING, PARTS
from secalign.store.vocabulary import OutlinedWiki

VERSION = 3
NAME = "topics"
_TABLES = {table.name: table for table in (MEMBERS, NAMES, PARTS, NESTING)}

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


def _joined(run: Run, wiki: str) -> Joined:
    return joined_in(_members(run, wiki), run.ref(wiki).snapshot)


def joined_in(artifact: Artifact, snapshot: str) -> Joined:
    made = artifact.manifest()
    return Joined(
        *(snapshot, artifact.key, made["counts"]["uses"]),
        lambda name: zip(*_TABLES[name].read(artifact.path).to_pydict().values(), strict=True),
        artifact.path / OUTLINES_FILE,
        made["files"][OUTLINES_FILE]["sha256"],
    )


def _metadata(run: Run) -> dict[str, str]:
    return {"weights": json.dumps(run.require_model().weights("topics")), "licence": LICENCE}


def job(run: Run) -> Job:
    wanted = {wiki: (run.ref(wiki).snapshot, _members(run, wiki).key) for wiki in _wikis(run)}
    stored = {} if run.settings.force else topic_writer.stored_wikis(run.folder)
    is_older = any(wanted[wiki][0] < stored[wiki][0] for wiki in wanted.keys() & stored)
    given = run.folder, wanted, _metadata(run), run.settings.force
    output = InFolder(run.folder, TOPICS, lambda: is_older or topic_writer.has_topics_of(*given))
    return Job(NAME, output, is_left=is_older)


def _review(limit: float | None, old: TopicFile, new: TopicFile) -> None:
    if limit is not None and (share := moved_share(old, new)) > limit:
        raise HeldBackError(
            f"They were held back, and {old.path} is as it was: {share:.1%} of uses would "
            f"lose their topic; --max-changed allows {limit:.1%}. To release them, trigger this "
            "month again with --max-changed empty or higher."
        )


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """A wiki that fails is named, and the others get their topics."""
    publishing.prepare(run)
    scratch, chosen, plan = run.context.scratch, hubs.chosen(run), run.publishing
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
        joined = {wiki: _joined(run, wiki) for wiki in sorted(done)}
        review = partial(_review, plan.max_changed)
        for notice in topic_writer.write_topics(
            run.folder, joined, _metadata(run), plan.live, review
        ):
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
    if run.outputs:
        publishing.take_verdicts(run)
        run.note_published(TOPICS)


def describe(run: Run) -> Iterator[str]:
    if run.outputs:
        with Results(run.settings.out) as results, results.topics() as topics:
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
    tail = sum(size.tail for size in sizes)
    return Cost(
        seconds, 130 * titles + 50 * tail + 15 * sections, 1e-5 * hub_titles + 2e-5 * titles
    )


STAGE = Stage(job, cost, reads=lambda run: (), build=build, conclude=conclude, describe=describe)
