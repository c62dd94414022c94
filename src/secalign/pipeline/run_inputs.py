"""Find what a run starts from: its dumps or extractions, and its hubs.

A folder of databases is a release, so a run into one keeps to what its rows rest on.
"""

from collections.abc import Iterable
from dataclasses import replace

from secalign.errors import SecalignError
from secalign.methods.hub import choice
from secalign.pipeline.table import RANKER, entry, leading_to, settings_for
from secalign.progress import log
from secalign.release import settling
from secalign.release.basis import Bases, Basis, read_bases
from secalign.release.database_writer import SHRINK_LIMIT
from secalign.runtime.context import StageReport
from secalign.runtime.selection import HubPlan
from secalign.stages import extract, pair_choice
from secalign.stages.stage import Run, once_per_run
from secalign.store.workdir import WikiRef
from secalign.wikimedia.mirror import is_url
from secalign.wikimedia.wikis import parse_wikis

# Models are trained and tested on the wikis named, whatever folder lies nearby.
_FOR_MODELS = RANKER, "train"


def locate(run: Run, goal: str | None, look_for_newer: bool) -> None:
    bases = _bases(run, goal)
    extract.locate(run, run.selection.wikis, look_for_newer)
    if entry("hubs") in leading_to(goal, run.method.name):
        has_folder = goal not in _FOR_MODELS and "out" in settings_for(goal)
        pairs, in_full = pair_choice.planned(run) if has_folder else ("all", [])
        plan = _plan_hubs(run, bases, run.settings.pairs or pairs)
        run.hub_plan = replace(plan, pairs=pairs, in_full=in_full)
        borrow_hubs(run)
        others = [wiki for wiki in run.hub_plan.wikis if wiki not in run.selection.wikis]
        extract.locate(run, [wiki for wiki in others if wiki not in run.refs], look_for_newer)


def borrow_hubs(run: Run) -> None:
    run.refs |= {ref[0]: WikiRef(*ref) for ref in run.hub_plan.borrowed}


@once_per_run
def _bases(run: Run, goal: str | None) -> Bases:
    if goal in _FOR_MODELS or "out" not in settings_for(goal):
        return {}
    run.folder.manifest  # noqa: B018 - refuses a damaged one before any long work
    settling.check_verdicts(run.folder, run.settings.corrections)
    return read_bases(run.folder)


def _plan_hubs(run: Run, bases: Bases, pairs: str) -> HubPlan:
    directions = run.selection.directions(run.selection.wikis)
    if pairs == "hubs":
        directions = [way for way in directions if way in bases] or directions
    ours = {way: bases[way] for way in directions if way in bases and bases[way].hubs}
    relied_on = sorted({hub for basis in ours.values() for hub in basis.hubs})
    if run.settings.hubs:
        return HubPlan(choice.in_order(parse_wikis(run.settings.hubs)), True, [], relied_on)

    wikis, are_named = (
        _standing_choice(ours.values()) if len(ours) == len(directions) else ([], False)
    )
    if not wikis and (whole := _standing_choice(bases.values()))[1]:
        wikis, are_named = whole
    in_use = {hub for basis in bases.values() for hub in basis.hubs}
    if not wikis:
        known = {wiki for way in bases for wiki in way} | in_use
        wikis = choice.possible_hubs({*known, *run.selection.wikis})
    planned: list[str] = []
    absent: list[str] = []
    borrowed = []
    for wiki in wikis:
        if wiki in run.selection.wikis:
            planned.append(wiki)
        elif len(planned) >= choice.MAX_HUBS and not are_named:
            continue
        elif ref := _at_hand(run, wiki, ours, bases):
            planned.append(wiki)
            borrowed.append(list(ref))
        elif wiki in in_use:
            (planned if _needs_no_download(run) else absent).append(wiki)
    if absent and (are_named or set(absent) & set(relied_on)):
        raise SecalignError(
            f"The databases in {run.settings.out} rest on the hubs {', '.join(absent)}, which "
            f"{run.settings.workdir} has not extracted. To download them, add --hubs "
            f"{','.join(choice.in_order({*relied_on, *absent}))}. Or choose another --workdir."
        )
    if absent:
        log.warning("To use the hubs %s too, name them with --hubs.", ", ".join(absent))
    return HubPlan(planned, are_named, borrowed, relied_on)


def _standing_choice(bases: Iterable[Basis]) -> tuple[list[str], bool]:
    """The hubs of all these directions, if they agree, and whether they were named."""
    choices = {(frozenset(b.possible_hubs), b.hubs_were_named) for b in bases if b.hubs}
    wikis, are_named = choices.pop() if len(choices) == 1 else (frozenset(), False)
    return choice.in_order(wikis), are_named


def _needs_no_download(run: Run) -> bool:
    dumps = run.settings.dumps
    return bool(run.settings.content_table or (dumps and not is_url(dumps)))


def _at_hand(run: Run, wiki: str, ours: Bases, bases: Bases) -> WikiRef | None:
    """Above all the extraction that the run's own rows rest on, so that those stay the same."""
    months = {name: found.snapshot for name, found in (run.dumps | run.refs).items()}
    unchanged = [
        basis
        for way, basis in ours.items()
        if all(basis.extractions[name][0] == months.get(name) for name in way)
    ]
    month = run.settings.snapshot
    return (
        _latest_in(run, wiki, unchanged)
        or (extract.extracted(run, wiki, month) if month else None)
        or _latest_in(run, wiki, bases.values())
        or extract.extracted(run, wiki, None)
    )


def _latest_in(run: Run, wiki: str, bases: Iterable[Basis]) -> WikiRef | None:
    recorded = {tuple(basis.extractions[wiki]) for basis in bases if wiki in basis.extractions}
    found = (extract.extracted(run, wiki, *one) for one in sorted(recorded, reverse=True))
    return next(filter(None, found), None)


def hold_back_shrunken(run: Run, goal: str | None) -> None:
    """A wiki that lost most of its sections keeps its rows, and serves as the hub that it was."""
    bases, failed = _bases(run, goal), {}
    for wiki, now in list(run.refs.items()) if not run.settings.force else ():
        then = _latest_in(run, wiki, bases.values())
        if then is None or then.snapshot > now.snapshot:
            continue
        was, left = (
            run.context.workdir.extraction(ref).manifest()["counts"]["sections"]
            for ref in (then, now)
        )
        if left < was * SHRINK_LIMIT:
            run.refs[wiki] = then
            run.held.add(wiki)
            failed[wiki] = SecalignError(
                f"Its dump of {now.snapshot} has {left:,} sections, where {run.settings.out} rests "
                f"on {was:,}, so its database and the rows into it were left as they are. "
                "Check the dump, or add --force."
            )
    if failed:
        run.memo.clear()  # what was worked out from the other extractions
        run.context.reports["check"] = StageReport(failed=failed)
