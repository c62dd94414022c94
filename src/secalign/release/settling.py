"""Bring all of a folder's files in line with its log of verdicts, and with each other."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from secalign.errors import SecalignError
from secalign.progress import log
from secalign.release import database_writer, derived, reporting, topic_writer, verdict_log
from secalign.release.answers import Answerer
from secalign.release.basis import Months, read_bases
from secalign.release.corrections_file import read_corrections
from secalign.release.database import Database
from secalign.release.database_verdicts import known_spellings, still_overwritten
from secalign.release.folder import MANIFEST, TOPICS, Folder, checksum
from secalign.release.results import Results
from secalign.release.rulings import Rulings
from secalign.release.sqlite_file import DamagedDatabaseError
from secalign.release.topic_file import TopicFile, topics_in
from secalign.release.verdicts import PAIR, WRONG, Standing, Verdict, key_of

_SHOWN = 20


@dataclass
class Settled:
    rewritten: list[str] = field(default_factory=list)  # wikis
    failed: dict[str, SecalignError] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def correct(folder: Folder, file: Path) -> Settled:
    notices = [*adopt(folder), *take_verdicts(folder, file)]
    settled = settle(folder)
    notices += [*settled.notices, *idle_rows(folder, file), *derived.stale_files(folder)]
    settled.notices = notices
    return settled


def check_verdicts(folder: Folder, file: Path | None) -> None:
    """Refuses what `take_verdicts` would, so that a mistake costs no long work."""
    kept = verdict_log.read_log(folder)
    with suppress(DamagedDatabaseError), topics_in(folder) as topics:  # the run rebuilds them
        if file:
            read_corrections(file, verdict_log.subjects(topics, kept))


def take_verdicts(folder: Folder, file: Path | None, live: Folder | None = None) -> list[str]:
    """Into the log and the topics. A month's folder gets the log of the `live` one."""
    notices = verdict_log.keep(folder, file, verdict_log.read_log(live) if live else ())
    if folder.has(TOPICS):
        topic_writer.follow_log(folder)
    return notices


def adopt(folder: Folder) -> Iterator[str]:
    """Lists what a killed run or an earlier release left unlisted, and drops what is gone."""
    if folder.has_damaged_manifest:
        with folder.editing():
            pass
        yield f"{folder.path / MANIFEST} was damaged, and is restored from its copy."
    for wiki in (wiki for wiki in folder.wikis() if not folder.entry(f"{wiki}.sqlite")):
        path = folder.path / (name := f"{wiki}.sqlite")
        with folder.draft(name), suppress(SecalignError), Database(path, wiki) as database:
            database.check()
            if database.has_evidence and not folder.entry(name):  # no other run was writing it
                folder.enter(
                    name, checksum(path, database_writer.describe(database) | {"adopted": True})
                )
                yield f"{path} was not in the manifest, and is now listed as it was found."
    files = folder.manifest.files
    # Others rest on these, so their entries stay to say that they are missing.
    hubs = {f"{hub}.sqlite" for entry in files.values() for hub in entry.get("hubs", ())}
    for name in (name for name in files if not folder.has(name) and name not in hubs):
        if not name.startswith(("topics/", "report/", "corrections/")):
            folder.enter(name, None)
            yield f"{folder.path / name} is gone, and no longer in the manifest."
    derived.adopt(folder, Months(read_bases(folder)))


def settle(folder: Folder, is_rated_next: bool = False) -> Settled:
    """A database that can't be written is named, and the others go on."""
    settled = Settled()
    made_from = database_writer.verdicts_fingerprint(folder)
    if behind := unsettled(folder):
        with topics_in(folder) as topics:
            rulings = Rulings(verdict_log.read_log(folder), topics)
            for number, wiki in enumerate(behind, 1):
                try:
                    if database_writer.follow_log(folder, wiki, rulings, made_from):
                        log.info("%s follows the verdicts (%d of %d)", wiki, number, len(behind))
                        settled.rewritten.append(wiki)
                        settled.notices += _overwritten(folder, wiki)
                except SecalignError as error:
                    settled.failed[wiki] = error
    if (unrated := reporting.renew(folder)) and not is_rated_next:
        settled.notices.append(
            f"The report no longer rates {', '.join(unrated)}: it has not measured their rows."
        )
    derived.follow(folder, Months(read_bases(folder)))
    return settled


def unsettled(folder: Folder) -> list[str]:
    """The wikis whose databases may lack some of the log."""
    made_from = database_writer.verdicts_fingerprint(folder)
    entries = {wiki: folder.entry(f"{wiki}.sqlite") for wiki in folder.wikis()}
    return [wiki for wiki, one in entries.items() if one and one.get("made_from") != made_from]


def _overwritten(folder: Folder, wiki: str) -> Iterator[str]:
    with Database(folder.path_of(wiki), wiki) as database:
        lost = still_overwritten(database)
    if lost:
        titles, targets = (sorted({one[n] for one in lost}) for n in (1, 0))
        yield (
            f"An earlier release wrote its verdicts over the model's rows for {titles[0]!r}"
            + f" and {len(titles) - 1} more" * (len(titles) > 1)
            + f". To bring those back: secalign export --wikis {wiki} --targets {','.join(targets)}"
        )


def idle_rows(folder: Folder, file: Path) -> Iterator[str]:
    """The file's rows that change nothing, or less than they say."""
    rows, found = read_corrections(file), []
    with Results(folder.path) as results, topics_in(folder) as topics:
        topic_of = verdict_log.subjects(topics, verdict_log.read_log(folder))
        waiting = set()
        for one in Standing(rows, topic_of):
            pair = one.source_language, one.target_language
            if one.scope != PAIR and not topic_of(one):
                cause = f": {one.source!r} has no topic in {pair[0]}"
                found.append((rows[one], f"{cause}, so the verdict holds for its own pair only"))
            elif pair not in waiting and (cause := _idle(results, topics, one)):
                found.append((rows[one], f" {cause}"))
                waiting.update([pair] * cause.startswith("is kept"))
    found.sort()
    yield from (f"{file}, line {line}{cause}." for line, cause in found[:_SHOWN])
    if len(found) > _SHOWN:
        yield f"Likewise lines {', '.join(str(line) for line, _ in found[_SHOWN:])}."


def _idle(results: Results, topics: TopicFile | None, one: Verdict) -> str:
    source, target = one.source_language, one.target_language
    if topics and one.scope != PAIR:
        if target not in topics.wikis:
            return f"is kept until {target} is exported"
        if one.verdict != WRONG or not one.target or topics.member(target, one.target):
            return ""
    with suppress(SecalignError), Answerer(results, source) as answerer:
        if answerer.has(target):
            if not (known := known_spellings(answerer.database, one.source)):
                return f"matched nothing: {one.source!r} is not a known title of {source}"
            sql = """SELECT target FROM corrections
                     WHERE source = ? AND target_language = ? AND NOT applied"""
            idle = {key_of(t, target) for t in answerer.database.column(sql, known[0], target)}
            is_idle = key_of(one.target, target) in idle
            return f"matched nothing: {one.source!r} has no answer {one.target!r}" * is_idle
    return f"is kept until {source} to {target} is exported"
