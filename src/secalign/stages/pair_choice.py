"""Which pairs a run stores. A folder remembers the choice of the last run that covered it."""

from secalign.learning.labels.label_sources import verdicts_given
from secalign.release.basis import read_bases
from secalign.release.verdict_log import read_log
from secalign.release.verdicts import PAIR, Standing
from secalign.stages import hubs
from secalign.stages.stage import Run


def planned(run: Run) -> tuple[str, list[list[str]]]:
    """The run's pairs if it names none, and the directions to store even without a hub."""
    choices, is_one_pair = run.folder.manifest.choices, len(run.selection.wikis) == 2
    verdicts = [*Standing(read_log(run.folder)), *verdicts_given(run.context)]
    in_full = {one[:2] for one in verdicts if one.scope == PAIR} | _still_asked_for(run)
    return "all" if is_one_pair else choices.get("pairs", "all"), sorted(map(list, in_full))


def _still_asked_for(run: Run) -> set[tuple[str, str]]:
    asked = set(map(tuple, run.folder.manifest.choices.get("in_full", ())))
    is_taken_back = run.settings.pairs == "hubs" and len(run.selection.wikis) == 2
    return asked - set(run.selection.directions(run.selection.wikis) if is_taken_back else ())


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
