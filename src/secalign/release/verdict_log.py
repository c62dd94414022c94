"""`corrections/kept.json`: every verdict that the folder was ever given, each with its time."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from secalign.errors import SecalignError
from secalign.release.corrections_file import Rows, as_time, read_corrections
from secalign.release.database import Database
from secalign.release.folder import TOPICS, Folder, read_json
from secalign.release.topic_file import TopicFile, topics_in
from secalign.release.verdicts import (
    PAIR,
    RIGHT,
    TOPIC,
    WITHDRAWN,
    Standing,
    TopicOf,
    Verdict,
    no_topic,
    subject,
    target_of,
)

KEPT, FORMAT_VERSION = "corrections/kept.json", 2
_IDLE, _OUTDATED = "nothing was left to withdraw", "a newer verdict stands"
_REVIVED = "this was given before and overruled, but without a time it counts as the newest"


def read_log(folder: Folder) -> list[Verdict]:
    """From its copy, if need be. Earlier releases also kept verdicts in the databases alone."""
    stored = _stored(folder, KEPT) or _stored(folder, None)
    if stored is None and folder.has(KEPT):
        raise SecalignError(
            f"{folder.path / KEPT} is damaged, and has no copy. Restore it, or delete it to go on "
            "with the verdicts that are in the databases."
        )
    if stored and "log" in stored:
        return [Verdict(*row) for row in stored["log"]]
    of_pairs, of_topics = _in_databases(folder)
    for name, rows in stored["directions"].items() if stored else ():
        source, _, target = name.partition("-")
        of_pairs[source, target] = [Verdict(source, target, *row) for row in rows]
    if stored:
        of_topics = [Verdict(*row)._replace(scope=TOPIC) for row in stored.get("topics", ())]
    newest_first = [*of_topics, *(one for rows in of_pairs.values() for one in rows)]
    return list(dict.fromkeys(newest_first))[::-1]


def _stored(folder: Folder, name: str | None) -> dict[str, Any] | None:
    """The file, unless it differs from the manifest; or without a name, its copy."""
    stored = read_json(folder.path / name if name else folder.copy_of(KEPT), FORMAT_VERSION) or {}
    if name and "log" in stored and folder.is_altered(name):
        return None
    return stored if stored.keys() & {"log", "directions"} else None


def _in_databases(folder: Folder) -> tuple[dict[tuple[str, str], list[Verdict]], list[Verdict]]:
    of_pairs, of_topics = defaultdict(list), []
    sql = "SELECT target_language, source, target, verdict FROM corrections WHERE scope = ?"
    for wiki in folder.wikis():
        with suppress(SecalignError, OSError), Database(folder.path_of(wiki)) as database:
            for row in database.query(sql, PAIR):
                of_pairs[wiki, row[0]].append(Verdict(wiki, *row))
    with suppress(SecalignError, OSError), TopicFile(folder.path / TOPICS) as topics:
        of_topics = topics.verdicts()
    return of_pairs, of_topics


def by_time(entries: Iterable[Verdict]) -> list[Verdict]:
    return sorted(entries, key=lambda one: one.time)


def subjects(topics: TopicFile | None, log: Iterable[Verdict]) -> TopicOf:
    return topics.subjects(log) if topics else no_topic


def keep(folder: Folder, origin: Path | None, inherited: Sequence[Verdict] = ()) -> list[str]:
    """Adds a file's rows, or another folder's entries. Returns what to tell the user."""
    with folder.draft(KEPT) as draft, topics_in(folder) as topics:
        before, notices = read_log(folder), []
        log = by_time(dict.fromkeys([*inherited, *before]))
        rows = read_corrections(origin, subjects(topics, log)) if origin else {}
        if _stored(folder, None) and not _stored(folder, KEPT):
            notices.append(
                f"{folder.path / KEPT} was lost or changed, and is restored from its copy."
            )
        known = set(log)
        new = {one: line for one, line in rows.items() if one not in known or not one.time}
        longer, remarks = _extended(log, new, topics)
        for cause, lines in remarks.items():
            notices.append(f"{origin}, line {', '.join(map(str, sorted(lines)))}: {cause}.")
        is_current = longer == before and folder.is_sound(KEPT) and _stored(folder, None)
        if (longer or folder.has(KEPT)) and not is_current:
            entries = ",\n".join(json.dumps(one, ensure_ascii=False) for one in longer)
            text = f'{{"format": {FORMAT_VERSION}, "log": [\n{entries}\n]}}\n'
            folder.keep_copy(draft, KEPT, text)
            folder.publish_text(
                draft, KEPT, text, {"format": FORMAT_VERSION, "entries": len(longer)}
            )
    return notices


def _extended(
    log: list[Verdict], new: Rows, topics: TopicFile | None
) -> tuple[list[Verdict], dict[str, set[int]]]:
    """The longer log, and the lines that each remark is about."""
    now = _after([*log, *new])
    lines = {one._replace(time=one.time or now): line for one, line in new.items()}
    entries, said_before = by_time([*log, *lines]), {one[:6] for one in log}
    topic_of = subjects(topics, entries)
    timed, untimed = ([one for one in entries if (one.time == now) is it] for it in (False, True))
    changing = set(_changing(Standing(timed, topic_of), untimed, topic_of))
    standing, longer, remarks = Standing((), topic_of), [], defaultdict(set)
    for one in entries:
        is_skipped = one.time == now and subject(one, topic_of) not in changing
        is_repeated = one.time == now and one[:6] in said_before and one.verdict != WITHDRAWN
        if is_repeated and all(one[:6] != old[:6] for old in standing.about(one)):
            remarks[_REVIVED].add(lines[one])
        beaten = [] if is_skipped else standing.add(one)
        longer += [one] * (not is_skipped)
        if one not in lines:
            for old in (old for old in beaten if old in lines and old[:6] != one[:6]):
                remarks[_OUTDATED].add(lines[old])
        elif one.verdict == WITHDRAWN and not beaten:
            remarks[_IDLE].add(lines[one])
        elif one.verdict == WITHDRAWN:
            # Named by their own titles too, so that they stay withdrawn if the topic splits.
            own = (old._replace(verdict=WITHDRAWN, time=one.time) for old in beaten)
            longer += [o for o in own if o[:3] != one[:3] and topic_of(o) == topic_of(one)]
    return longer, remarks


def _changing(standing: Standing, rows: list[Verdict], topic_of: TopicOf) -> Iterator[object]:
    """The subjects that they change. A file without times may be given month after month."""

    def effects() -> list[object]:
        joining = (one for one in standing if one.verdict == RIGHT and one.scope != PAIR)
        owners = {target_of(one): topic_of(one) for one in reversed(list(joining))}
        return [
            ([old[:6] for old in standing.about(one)], owners.get(target_of(one))) for one in rows
        ]

    before = effects()
    for one in rows:
        standing.add(one)
    changes = zip(rows, before, effects(), strict=True)
    return (subject(one, topic_of) for one, was, now in changes if was != now)


def _after(log: Iterable[Verdict]) -> str:
    """Now; or later, if somebody's clock ran ahead."""
    latest = datetime.fromisoformat(max((one.time for one in log), default="") or "1970-01-01T00Z")
    return as_time(max(datetime.now(UTC), latest + timedelta(milliseconds=1)))
