"""Write the file of topics: the run's wikis anew, and the folder's others as they were.

It is all SQL, so that memory doesn't grow with the number of wikis.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from secalign.digests import fingerprint
from secalign.release.folder import TOPICS, Entry, Folder
from secalign.release.outline_file import outlines_name
from secalign.release.schema import LICENCE
from secalign.release.sqlite_file import UNJOURNALLED, DamagedDatabaseError
from secalign.release.topic_file import FORMAT_VERSION, INDEXES, TABLES, TopicFile
from secalign.release.topic_ids import MERGED, lasting_ids
from secalign.release.topic_verdicts import lay_over_topics, on_topics
from secalign.release.verdict_log import read_log

# A topic needs two wikis, though the other may be one that this run lacks.
_DROP_LONE = """
CREATE INDEX temp.found_by_cluster ON found(topic);
DELETE FROM found
WHERE topic IN (SELECT topic FROM found GROUP BY 1 HAVING count(DISTINCT wiki) < 2)
    AND NOT EXISTS (
        SELECT 1 FROM kept_members AS k JOIN earlier AS e USING (topic) JOIN found AS f
        ON f.wiki = e.wiki AND f.folded = e.folded WHERE f.topic = found.topic
    );
"""
_FOUND = {"members": "found", **{name: f"found_{name}" for name in ("names", "parts", "nesting")}}
# Before there were votes, a topic's most used sure title named it.
_MEMBERS_AS_NAMES = """(
    SELECT wiki, folded, topic, title, level, sureness FROM old._members
    ORDER BY topic, wiki, uses * sureness DESC, title
)"""


class Joined(NamedTuple):
    """One wiki's part."""

    snapshot: str
    fingerprint: str
    uses: int
    # Of members, names, parts or nesting: as its private table has them, with clusters as topics.
    rows: Callable[[str], Iterable[tuple[Any, ...]]]
    outlines: Path
    outlines_sha256: str


def stored_wikis(folder: Folder) -> Mapping[str, tuple[str, str]]:
    """Each one's snapshot and fingerprint."""
    with suppress(FileNotFoundError, DamagedDatabaseError), TopicFile(folder.path / TOPICS) as file:
        return file.wikis
    return {}


def has_topics_of(
    folder: Folder,
    wikis: Mapping[str, tuple[str, str]],
    metadata: Mapping[str, str],
    thorough: bool,
) -> bool:
    if not all(folder.is_sound(name, thorough) for name in (TOPICS, *map(outlines_name, wikis))):
        return False
    with TopicFile(folder.path / TOPICS) as present:
        return wikis.items() <= present.wikis.items() and present.metadata == metadata


def write_topics(
    folder: Folder,
    wikis: Mapping[str, Joined],
    metadata: Mapping[str, str],
    ids_from: Folder | None = None,
    review: Callable[[TopicFile, TopicFile], None] = lambda old, new: None,
) -> list[str]:
    """Returns what to tell the user. `ids_from` is gone by if the folder has no topics yet."""
    with folder.draft(TOPICS) as draft:
        own, notices = _readable(folder), []
        if folder.has(TOPICS) and (not own or folder.is_altered(TOPICS)):
            lost = " Topics may have new ids, and wikis outside this run have none." * (not own)
            notices.append(
                f"{folder.path / TOPICS} was damaged or edited, so it was rebuilt.{lost}"
            )
        assemble(draft, wikis, metadata, own or _readable(ids_from or folder), bool(own))
        with TopicFile(draft, "rw") as new:
            lay_over_topics(new, read_log(folder))
            if own:
                with TopicFile(own) as old:
                    review(old, new)
            entry = _entry(new)
        for wiki, one in wikis.items():
            about = {"sha256": one.outlines_sha256, "snapshots": [one.snapshot], "licence": LICENCE}
            folder.take(one.outlines, outlines_name(wiki), about | {"made_from": one.fingerprint})
        folder.publish(draft, TOPICS, entry)
    return notices


def follow_log(folder: Folder) -> None:
    """Lays the folder's verdicts over its topics, unless they are the same as before."""
    with folder.draft(TOPICS) as draft:
        log = read_log(folder)
        with TopicFile(folder.path / TOPICS) as old:
            if [one for one, _ in on_topics(old, log)] == old.verdicts():
                return
            if folder.is_altered(TOPICS):
                raise DamagedDatabaseError(old.path, "it differs from the manifest")
            metadata = old.metadata
        assemble(draft, {}, metadata, folder.path / TOPICS, True)
        with TopicFile(draft, "rw") as new:
            lay_over_topics(new, log)
            entry = _entry(new)
        folder.publish(draft, TOPICS, entry)


def _readable(folder: Folder) -> Path | None:
    with suppress(FileNotFoundError, DamagedDatabaseError), TopicFile(folder.path / TOPICS) as file:
        return file.path if file.wikis and file.one("PRAGMA quick_check(1)") == "ok" else None
    return None


def _entry(topics: TopicFile) -> Entry:
    return {
        "format": FORMAT_VERSION,
        "topics": topics.one("SELECT count(*) FROM topics"),
        "wikis": list(topics.wikis),
        "snapshots": sorted({snapshot for snapshot, _ in topics.wikis.values()}),
        "made_from": fingerprint([topics.wikis, topics.verdicts()]),
        "licence": LICENCE,
    }


def assemble(
    draft: Path,
    wikis: Mapping[str, Joined],
    metadata: Mapping[str, str],
    earlier: Path | None,
    keeps_others: bool,
) -> None:
    """`earlier` gives the ids, and if it `keeps_others`, the wikis that this run lacks."""
    with closing(sqlite3.connect(draft.resolve().as_uri(), uri=True)) as db, db:
        db.executescript(UNJOURNALLED + TABLES + INDEXES)
        db.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        for name, found in _FOUND.items():
            db.execute(f"CREATE TEMP TABLE {found} AS SELECT * FROM _{name}")
        for wiki, one in wikis.items():
            row = [wiki, one.snapshot, one.uses, one.fingerprint]
            db.execute("INSERT INTO wikis VALUES (?, ?, ?, ?)", row)
            for name, found in _FOUND.items():
                cells = ", ?" * (len(db.execute(f"SELECT * FROM _{name}").description) - 1)
                rows = ((wiki, *row) for row in one.rows(name))
                db.executemany(f"INSERT INTO {found} VALUES (?{cells})", rows)
        db.commit()
        _read_earlier(db, earlier, keeps_others)
        db.executescript(_DROP_LONE)
        _give_ids(db, max((one.snapshot for one in wikis.values()), default=""))


def _read_earlier(db: sqlite3.Connection, path: Path | None, keeps_others: bool) -> None:
    if path:
        db.execute("ATTACH ? AS old", [f"{path.resolve().as_uri()}?mode=ro"])
    old, others = (
        "old" if path else "main",
        f"{int(keeps_others)} AND wiki NOT IN (SELECT wiki FROM main.wikis)",
    )
    db.executescript(
        f"""CREATE TEMP TABLE earlier AS SELECT wiki, folded, topic FROM {old}._members;
            CREATE TEMP TABLE kept_members AS SELECT * FROM {old}._members WHERE {others};
            CREATE INDEX temp.earlier_by_title ON earlier(wiki, folded);
            CREATE INDEX temp.kept_by_topic ON kept_members(topic, wiki);
            INSERT INTO main.wikis SELECT * FROM {old}.wikis WHERE {others};
            INSERT INTO main.changes SELECT * FROM {old}.changes;"""
    )
    if path:
        has_votes = db.execute("SELECT 1 FROM old.sqlite_schema WHERE name = '_names'").fetchall()
        kept = {name: f"old._{name}" for name in ("names", "parts", "nesting")}
        for name, table in (kept if has_votes else {"names": _MEMBERS_AS_NAMES}).items():
            own = "wiki IN (SELECT DISTINCT wiki FROM kept_members)"
            db.execute(f"INSERT OR IGNORE INTO main._{name} SELECT * FROM {table} WHERE {own}")
        db.commit()
        db.execute("DETACH old")


def _give_ids(db: sqlite3.Connection, snapshot: str) -> None:
    leading = "SELECT topic, wiki || ' ' || folded, max(uses) FROM found GROUP BY topic"
    overlaps = """SELECT sum(f.uses), e.topic, f.topic FROM found AS f
                  CROSS JOIN earlier AS e USING (wiki, folded) GROUP BY 2, 3"""
    taken = "SELECT topic FROM earlier UNION SELECT topic FROM changes"
    ids, changes = lasting_ids(
        {cluster: anchor for cluster, anchor, _ in db.execute(leading)},
        db.execute(overlaps).fetchall(),
        {topic for (topic,) in db.execute(taken)},
    )
    db.execute("CREATE TEMP TABLE ids(cluster INTEGER PRIMARY KEY, id INTEGER)")
    db.executemany("INSERT INTO ids VALUES (?, ?)", ids.items())
    db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?)", ((snapshot, *one) for one in changes))
    db.execute("CREATE TEMP TABLE merges(old INTEGER PRIMARY KEY, new INTEGER)")
    db.executemany("INSERT INTO merges VALUES (?, ?)", (c[1:] for c in changes if c.kind == MERGED))
    for table in ("kept_members", "_names", "_parts", "_nesting"):
        db.execute(f"UPDATE OR IGNORE {table} SET topic = new FROM merges WHERE topic = old")
    db.executescript(
        """INSERT INTO _members
           SELECT wiki, folded, id, title, uses, level, sureness, item, prose, place
           FROM found CROSS JOIN ids ON cluster = topic UNION ALL SELECT * FROM kept_members
           ORDER BY 1, 2;
           DELETE FROM _members WHERE topic IN (
               SELECT topic FROM _members GROUP BY 1 HAVING count(DISTINCT wiki) < 2
           );
           INSERT INTO _names SELECT wiki, folded, id, title, level, sureness
           FROM found_names CROSS JOIN ids ON cluster = topic ORDER BY 3, 1;
           INSERT OR IGNORE INTO _parts SELECT wiki, folded, id, title, sureness
           FROM found_parts CROSS JOIN ids ON cluster = topic ORDER BY 1, 2;
           INSERT INTO _nesting SELECT wiki, own.id, above.id, uses FROM found_nesting
           CROSS JOIN ids AS own ON own.cluster = topic
           CROSS JOIN ids AS above ON above.cluster = parent ORDER BY 2, 3;"""
    )
