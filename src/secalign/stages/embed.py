"""The embed stage: a vector in the store for each title that needs one.

Past --max-titles, that is only a title whose article has a sibling in another of the run's wikis.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from secalign.runtime import encoder
from secalign.stages.stage import Cost, Failures, Job, Recipe, Run, Stage, once_per_run
from secalign.store.artifact import Artifact, Draft
from secalign.store.tables import VOCABULARY
from secalign.store.vectors import VectorStore
from secalign.store.vocabulary import OutlinedWiki, choose_vocabulary
from secalign.store.wiki import Embedding, Wiki

VERSION = 1
_TITLES_AT_ONCE = 500_000  # for one start of the encoder
_WITH_SIBLINGS = 0.7  # of a tail's titles; assumed

Opened = TypeVar("Opened", bound=Wiki)


class _Promise(NamedTuple):
    """That the store has a wiki's vectors."""

    artifacts: list[Artifact]
    store: Path

    @property
    def path(self) -> Path:
        return self.artifacts[0].path

    def is_ready(self) -> bool:
        return self.store.exists() and all(map(Artifact.is_ready, self.artifacts))


def _counted(run: Run, wiki: str) -> int:
    counts = run.extraction(wiki).manifest()["counts"]
    return counts["titles of any level" if run.method.reads_outlines else "titles"]


@once_per_run
def limit(run: Run, wiki: str) -> int:
    """On the titles that are searched. One that doesn't bite must not change any fingerprint."""
    titles = _counted(run, wiki)
    return min(titles, (run.method.reads_outlines and run.settings.max_titles) or titles)


@once_per_run
def is_limited(run: Run, wiki: str) -> bool:
    return limit(run, wiki) < _counted(run, wiki)


def recipe(run: Run, wiki: str) -> Recipe:
    settings = {"max_titles": limit(run, wiki), "encoder": run.encoder}
    settings |= encoder.exactness(run.settings)
    if run.method.reads_outlines:
        settings["method"] = run.method.name
    version = VERSION + is_limited(run, wiki)
    return Recipe(version, settings, inputs=run.ref(wiki).key, covers=("extract",))


@once_per_run
def _of_tail(run: Run, wiki: str) -> list[Artifact]:
    """No later key covers it: a pair reads only the vectors of its own shared articles."""
    if not is_limited(run, wiki):
        return []
    inputs = [run.artifact("embed", wiki).key, sorted(ref.key for ref in run.refs.values())]
    return [run.context.workdir.artifact("embed", f"{wiki}+tail", VERSION, inputs)]


@once_per_run
def _store(run: Run) -> Path:
    return encoder.store_path(run.context, run.encoder)


def job(run: Run, wiki: str) -> Job:
    artifacts = [run.artifact("embed", wiki), *_of_tail(run, wiki)]
    for artifact in artifacts:
        artifact.note_use()
    return Job(wiki, _Promise(artifacts, _store(run)))


def opened(run: Run, wiki: str, kind: type[Opened], **more: Any) -> Opened:
    """The wiki with its vectors. Nothing is read yet."""
    of_tail = tuple(artifact.path for artifact in _of_tail(run, wiki))
    embedding = Embedding(run.artifact("embed", wiki).path, _store(run), of_tail)
    return kind(wiki, run.extraction(wiki).path, embedding, limit(run, wiki), **more)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """For many wikis at once, so that the encoder seldom loads."""
    with encoder.open_store(run.context) as store, ExitStack() as drafts:
        pending: set[str] = set()
        for wiki in (job.name for job in jobs):
            draft, *_ = (
                drafts.enter_context(artifact.build(run.context.scratch))
                for artifact in (run.artifact("embed", wiki), *_of_tail(run, wiki))
            )
            for lacking in _lacking(run, wiki, draft, store):
                pending |= lacking
                if len(pending) >= _TITLES_AT_ONCE:
                    encoder.fill(run.context, store, pending)
                    pending = set()
        encoder.fill(run.context, store, pending)
    return {}


def _lacking(run: Run, name: str, draft: Draft, store: VectorStore) -> Iterator[set[str]]:
    """In batches. On the way, it writes the wiki's draft."""
    wiki = opened(run, name, OutlinedWiki if run.method.reads_outlines else Wiki)
    wiki.embedding, tail = wiki.embedding._replace(folder=draft.path), np.empty(0, int)
    if isinstance(wiki, OutlinedWiki):
        VOCABULARY.write(draft.path, choose_vocabulary(wiki.extraction))
        tail = wiki.tail_with_siblings(opened(run, one, Wiki) for one in run.refs if one != name)
    ids = np.r_[: wiki.placed_count, tail]
    draft.counts = {"titles": len(ids), "embedded": 0}
    for start in range(0, len(ids), 2**16):
        lacking = store.lacking(wiki.titles["title"][ids[start : start + 2**16]])
        draft.counts["embedded"] += len(lacking)
        yield lacking


def cost(run: Run, wiki: str) -> Cost:
    """Every title counts as new, though an earlier month may have left its vector."""
    size = run.size(wiki)
    titles = size.titles + _WITH_SIBLINGS * size.tail
    return Cost(8e-3 * titles, 880 * titles + 20 * size.tail)


STAGE = Stage(job, cost, recipe, build=build)
