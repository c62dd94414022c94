"""Which pairs a run stores. A folder remembers the choice of the last run that covered it."""

from collections.abc import Collection

from secalign.learning.labels.label_sources import verdicts_given
from secalign.release.basis import read_bases
from secalign.release.verdict_log import read_log
from secalign.release.verdicts import PAIR, Standing
from secalign.stages import hubs
from secalign.stages.stage import Run, once_per_run


def planned(run: Run) -> tuple[str, list[list[str]]]:
    """The run's pairs if it names none, and the directions to store even without a hub."""
    choices, is_one_pair = run.folder.manifest.choices, len(run.selection.wikis) == 2
    verdicts = [*Standing(read_log(run.folder)), *verdicts_given(run.context)]
    in_full = {one[:2] for one in verdicts if one.scope == PAIR} | _still_asked_for(run)
    return "all" if is_one_pair else choices.get("pairs", "all"), sorted(map(list, in_full))


_planned = once_per_run(planned)


def taken_back(run: Run) -> set[tuple[str, str]]:
    is_taken_back = run.settings.pairs == "hubs" and len(run.selection.wikis) == 2
    return set(run.selection.directions(run.selection.wikis) if is_taken_back else ())


def _still_asked_for(run: Run) -> set[tuple[str, str]]:
    return set(map(tuple, run.folder.manifest.choices.get("in_full", ()))) - taken_back(run)


def left_to_hubs(run: Run, source: str, stored: Collection[tuple[str, ...]]) -> list[str]:
    """The wikis outside the run that a hub can answer for the source, if the run wants that."""
    if run.pairs != "hubs" or source in (own := set(hubs.expected(run))):
        return []
    reached = {target for hub, target in stored if hub in own and (source, hub) in stored}
    outside = reached - own - set(run.selection.wikis)
    return sorted(target for target in outside if [source, target] not in _planned(run)[1])


def remember(run: Run) -> None:
    own, in_full = set(hubs.expected(run)), _still_asked_for(run)
    covers = {wiki for way in read_bases(run.folder) for wiki in way} <= {
        *run.selection.wikis,
        *own,
    }
    with run.folder.editing() as manifest:
        if run.settings.pairs and covers:
            manifest.choices["pairs"] = run.pairs
        if run.pairs == "all":
            in_full |= {way for way in run.directions if own.isdisjoint(way)}
        has_hubs_only = manifest.choices.get("pairs") == "hubs"
        manifest.choices["in_full"] = sorted(map(list, in_full)) if has_hubs_only else []
