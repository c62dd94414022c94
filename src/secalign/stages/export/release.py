"""The folder that an export goes into: its corrections, and checks on what the export changes."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from secalign.convert.difference import Difference, compare_files, past_the_limit
from secalign.corrections.verdicts import (
    RIGHT,
    TOPIC,
    WITHDRAWN,
    Correction,
    Corrections,
    TopicVerdict,
    newest_first,
    overriding,
    overrules,
    verdicts_in,
)
from secalign.database import manifest
from secalign.database.keeping import keep, kept_corrections, kept_topic_verdicts, with_new
from secalign.database.reader import Database
from secalign.database.topic_answers import implied_corrections
from secalign.database.topic_file import TOPICS, TopicFile
from secalign.errors import HeldBackError, SecalignError
from secalign.sheets import readings
from secalign.stages.stage import Run, once_per_run
from secalign.wikitext.spelling import spelling_key

_SHOWN = 20


@dataclass
class Release:
    """How a run exports into one folder."""

    ready_made_in: Path | None = None  # a folder that has this run's databases already
    archive_of: Path | None = None  # the live folder, if this one only keeps a month of it
    diffs: Path | None = None  # a folder for each replaced database's difference
    max_changed: float | None = None  # past which a database is then held back
    is_one_part: bool = False  # of a run's export, whose other parts may have written something
    is_older: dict[tuple[str, str], bool] = field(default_factory=dict)  # than what is there


def of(run: Run) -> Release:
    return _release(run, run.settings.out)


@once_per_run
def _release(run: Run, folder: Path) -> Release:
    return Release()


def corrections(run: Run, source: str, target: str) -> list[Correction]:
    """Those that the folder keeps, with the run's own; and then what verdicts on topics imply."""
    of_pair = _corrections(run, run.settings.out).get((source, target), [])
    implied = _implied(run, run.settings.out).get((source, target))
    return overriding(of_pair, implied, (source, target)) if implied else of_pair


def topic_verdicts(run: Run) -> list[TopicVerdict]:
    """An archived month gets the live folder's."""
    folder = of(run).archive_of or run.settings.out
    return newest_first(run.topic_corrections, kept_topic_verdicts(folder))


@once_per_run
def _implied(run: Run, folder: Path) -> Corrections:
    """Without topics, a verdict on one holds for its own pair."""
    own: Corrections = defaultdict(list)
    for one in topic_verdicts(run):
        own[one.source_wiki, one.target_wiki].append(Correction(*one[2:], scope=TOPIC))
    if not (own and run.graph.has(run, "topics") and (folder / TOPICS).exists()):
        return own
    with closing(TopicFile(folder / TOPICS)) as topics:
        judged = topics.judged_wikis()
        return own | {
            wikis: [*implied_corrections(topics, *wikis), *own.get(wikis, ())]
            for wikis in run.directions
            if not judged.isdisjoint(wikis)
        }


@once_per_run
def _corrections(run: Run, folder: Path) -> Corrections:
    return with_new(kept_corrections(folder, run.selection.sources), _new_corrections(run))


def _new_corrections(run: Run) -> Corrections:
    """An archived month gets the live folder's too."""
    if not (live := of(run).archive_of):
        return run.corrections
    standing = with_new(kept_corrections(live, run.selection.sources), run.corrections)
    for wikis, rows in run.corrections.items():
        standing[wikis] = standing[wikis] + [one for one in rows if one.verdict == WITHDRAWN]
    return standing


def prepare(run: Run) -> None:
    """Before any database is written, so that a failure loses nothing."""
    _prepare(run, run.settings.out)


@once_per_run
def _prepare(run: Run, folder: Path) -> None:
    if manifest.is_damaged(folder):
        run.notify(f"{folder / manifest.NAME} was damaged, and is restored from its copy.")
    for message in _idle_withdrawals(run, folder):
        run.notify(message)
    keep(
        folder,
        run.selection.sources,
        _new_corrections(run),
        {} if of(run).archive_of else run.topic_corrections,
    )
    if not of(run).archive_of:
        run.context.workdir.note_release(folder)


def reviewer(run: Run, wiki: str) -> Callable[[Path, Path], None]:
    """What a worker calls with the present database and its successor."""
    diffs = of(run).diffs
    return partial(_review, wiki, diffs and diffs / f"{wiki}.json", of(run).max_changed)


def _review(wiki: str, saved: Path | None, limit: float | None, old: Path, new: Path) -> None:
    if saved is None:
        return
    compare_files(wiki, old, new, difference := Difference())
    found = difference.as_json()
    saved.write_text(json.dumps(found))
    if limit is not None and (excess := past_the_limit(found, limit)):
        raise HeldBackError(
            f"It was held back, and {old} is as it was: {excess} "
            "Read the diff in the export task's Output. To release it, trigger this month again "
            "with --max-changed empty or higher; only the export is repeated."
        )


def report_later_months(run: Run) -> None:
    left = [way for way, is_older in of(run).is_older.items() if is_older]
    if not left:
        return
    kept = " The corrections are kept, and its next export applies them." * any(
        way in run.corrections for way in left
    )
    rest = f"from a later snapshot.{kept} To go back, add --force; or change --out."
    if len(left) == len(of(run).is_older) and not of(run).is_one_part:
        raise SecalignError(f"Nothing was written: {run.settings.out} has all these pairs {rest}")
    names = ", ".join(map("-".join, left[:5])) + f" and {len(left) - 5} more" * (len(left) > 5)
    run.notify(f"{run.settings.out} keeps {names} {rest}")


def _idle_withdrawals(run: Run, folder: Path) -> Iterator[str]:
    """A mistyped one would leave its correction standing. Once it has worked, there is none."""
    withdrawals = [
        (wikis, one)
        for wikis, rows in run.corrections.items()
        for one in rows
        if one.verdict == WITHDRAWN
    ]
    kept = kept_corrections(folder, {wikis[0] for wikis, _ in withdrawals})
    idle = [
        str(one.line)
        for wikis, one in withdrawals
        if not any(overrules(one, old, wikis) for old in kept.get(wikis, ()))
    ]
    if idle:
        yield f"{run.settings.corrections}, line {', '.join(idle)}: nothing was left to withdraw."


def idle_corrections(run: Run) -> Iterator[str]:
    """Those of the run's file. Read from the databases, so that a cached export reports them."""
    path, found, directions = run.settings.corrections, [], set(run.directions)
    for (source, target), rows in verdicts_in(run.corrections).items():
        database = run.settings.out / f"{source}.sqlite"
        if rows and (source, target) not in directions:
            more = f", with {len(rows) - 1} more," * (len(rows) > 1)
            cause = f"is kept{more} until {source} to {target} is exported"
            found.append((rows[0].line, cause))
        elif database in run.outputs and of(run).is_older.get((source, target)) is False:
            applied, known = _applied(database, source, target)
            for one in rows:
                keys = {spelling_key(text, source) for text in readings(one.source)}
                if not any((key, one.target) in applied for key in keys):
                    is_known = one.verdict != RIGHT and not keys.isdisjoint(known)
                    cause = (
                        f"has no answer {one.target!r}"
                        if is_known
                        else f"is not a known title of {source}"
                    )
                    found.append((one.line, f"matched nothing: {one.source!r} {cause}"))
    for line, cause in sorted(found)[:_SHOWN]:
        yield f"{path}, line {line} {cause}."
    if len(found) > _SHOWN:
        yield f"Likewise lines {', '.join(str(line) for line, _ in sorted(found)[_SHOWN:])}."


def _applied(path: Path, source: str, target: str) -> tuple[set[tuple[str, str]], set[str]]:
    """(key of the source, target) of those that were applied, and the keys that the wiki has."""
    sql = """SELECT source, target, applied, source IN (SELECT title FROM sources)
             FROM corrections WHERE target_language = ?"""
    with closing(Database(path)) as database:
        rows = [(spelling_key(row[0], source), *row[1:]) for row in database.query(sql, target)]
    return {(row[0], row[1]) for row in rows if row[2]}, {row[0] for row in rows if row[3]}
