"""Name the inputs of a direction from the stages before it, without computing any."""

from secalign.runtime.direction import Direction
from secalign.stages import embed, place, profiles
from secalign.stages.stage import Run, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.wiki import Wiki

_ROWS_ABOVE_FLOOR = 1.6  # for a source title, on average over the sample of real articles
_SECTION_PAIRS_PER_SECTION = 3  # of the smaller of two wikis


@once_per_run
def _side(run: Run, name: str) -> tuple[Wiki, list[Artifact], list[str]]:
    """A wiki as the method reads it, the artifacts that it reads, and its part of a pair's key."""
    if run.method.name == "hub":
        return place.placed(run, name), [place.artifact(run, name)], [place.artifact(run, name).key]
    vectors, titles = embed.artifact(run, name), run.size(name).titles
    pool = min(titles, run.settings.pool_titles)
    files = run.extraction(name).path, vectors.path / embed.VECTORS
    wiki = run.method.wiki_type(name, *files, titles, pool)
    if run.method.name == "published":
        return wiki, [vectors], [vectors.key]
    prepared = profiles.artifact(run, name)
    wiki.prepared = prepared.path
    return wiki, [vectors, prepared], [vectors.key, prepared.key, f"pool of {pool}"]


def direction(run: Run, source: str, target: str) -> Direction:
    (ours, our_inputs, our_key), method = _side(run, source), run.method
    theirs, their_inputs, their_key = _side(run, target)
    features = run.context.workdir.artifact(
        "features",
        "/".join(sorted([source, target])),
        method.pairwise.version,
        {source: our_key, target: their_key},
        {"method": method.name},
    )
    weight = ((100 + run.size(source).sections) * (100 + run.size(target).sections)) ** 0.5
    refs = run.ref(source), run.ref(target)
    return Direction(
        method.name, *refs, features, (ours, theirs), (*our_inputs, *their_inputs), weight
    )


def ready_directions(run: Run) -> list[Direction]:
    """Those of the run whose candidates can be read."""
    ways = [direction(run, *wikis) for wikis in run.directions]
    ready = {found: found.is_ready() for found in {one for way in ways for one in way.inputs}}
    return [way for way in ways if all(map(ready.__getitem__, way.inputs))]


def expected_section_pairs(run: Run, first: str, second: str) -> int:
    return _SECTION_PAIRS_PER_SECTION * min(run.size(first).sections, run.size(second).sections)


def expected_candidates(run: Run, source: str, target: str) -> int:
    sources, targets = run.size(source).titles, run.size(target).titles
    if run.method.name != "published":
        return sources * min(25 if run.method.name == "extended" else 10, targets)
    return min(expected_section_pairs(run, source, target) // 2, sources * targets)


def expected_rows(run: Run, source: str, target: str) -> int:
    floored = run.method.has_floor and run.settings.floor > 0
    each = min(run.settings.top, _ROWS_ABOVE_FLOOR) if floored else run.settings.top
    return min(int(run.size(source).titles * each), expected_candidates(run, source, target))
