"""Write the file of topics: the run's wikis anew, the folder's others as they were, and verdicts.

It is all SQL, so that memory doesn't grow with the number of wikis.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from secalign.corrections.verdicts import TopicVerdict
from secalign.database.topic_file import INDEXES, TABLES
from secalign.stages.topics.topic_verdicts import apply_verdicts
from secalign.store.artifact import Artifact
from secalign.store.tables import MEMBERS
from secalign.topics.lineage import MERGED, lasting_ids

# An appendix is a topic whose sections stand near the end, and are seldom prose.
_APPENDIX_PLACE, _APPENDIX_PROSE = 0.72, 0.3

# A cluster takes the item that most of its wikis name, and a title that names another leaves it.
_KEEP_APART = """
CREATE INDEX temp.found_by_cluster ON found(topic);
DELETE FROM found WHERE item > 0 AND item != (
    SELECT item FROM found AS f WHERE f.topic = found.topic AND item > 0
    GROUP BY item ORDER BY count(DISTINCT wiki) DESC, sum(uses) DESC, item LIMIT 1
);
DELETE FROM found
WHERE topic IN (SELECT topic FROM found GROUP BY 1 HAVING count(DISTINCT wiki) < 2)
    AND NOT EXISTS (
        SELECT 1 FROM kept_members AS k JOIN earlier AS e USING (topic) JOIN found AS f
        ON f.wiki = e.wiki AND f.folded = e.folded WHERE f.topic = found.topic
    );
"""
_SUMMARISE = f"""
INSERT OR IGNORE INTO names
SELECT topic, wiki, title, level, sureness, corrected FROM titles
ORDER BY topic, wiki, uses * sureness DESC, title;
INSERT INTO topics
SELECT topic, sum(t.uses), count(DISTINCT wiki), nullif(max(m.item), 0),
       coalesce(sum(m.uses * m.place) / sum(m.uses) > {_APPENDIX_PLACE}
           AND sum(m.uses * m.prose) / sum(m.uses * (m.prose IS NOT NULL)) < {_APPENDIX_PROSE}, 0)
FROM titles AS t LEFT JOIN _members AS m USING (wiki, folded, topic) GROUP BY topic;
"""


class Joined(NamedTuple):
    """One wiki's members."""

    snapshot: str
    artifact: Artifact


def assemble(
    draft: Path,
    wikis: Mapping[str, Joined],
    verdicts: Sequence[TopicVerdict],
    metadata: Mapping[str, str],
    earlier: Path | None,
    keeps_others: bool,
) -> None:
    """`earlier` gives the ids, and if it `keeps_others`, the wikis that this run lacks."""
    with closing(sqlite3.connect(draft.as_uri(), uri=True)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + TABLES)
        db.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        db.execute("CREATE TEMP TABLE found AS SELECT * FROM _members")
        for wiki, (snapshot, artifact) in wikis.items():
            uses = artifact.manifest()["counts"]["uses"]
            db.execute(
                "INSERT INTO wikis VALUES (?, ?, ?, ?)", [wiki, snapshot, uses, artifact.key]
            )
            rows = zip(*MEMBERS.read(artifact.path).to_pydict().values(), strict=True)
            db.executemany(
                "INSERT INTO found VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((wiki, *r) for r in rows),
            )
        db.commit()
        _read_earlier(db, earlier, keeps_others)
        db.executescript(_KEEP_APART)
        _give_ids(db, max(one.snapshot for one in wikis.values()))
        db.executescript(
            """INSERT INTO titles SELECT topic, wiki, title, folded, uses, level, sureness, 0
               FROM _members;"""
            + INDEXES
        )
        apply_verdicts(db, verdicts)
        db.executescript(_SUMMARISE)


def _read_earlier(db: sqlite3.Connection, path: Path | None, keeps_others: bool) -> None:
    if path:
        db.execute("ATTACH ? AS old", [f"{path.as_uri()}?mode=ro"])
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
    # A wiki that has titles on both sides of a merge may use them side by side.
    db.executemany(
        """UPDATE kept_members SET topic = ?2 WHERE topic = ?1
           AND wiki NOT IN (SELECT wiki FROM kept_members WHERE topic = ?2)""",
        [one[1:] for one in changes if one.kind == MERGED],
    )
    db.executescript(
        """INSERT INTO _members
           SELECT wiki, folded, id, title, uses, level, sureness, item, prose, place
           FROM found CROSS JOIN ids ON cluster = topic UNION ALL SELECT * FROM kept_members
           ORDER BY 1, 2;
           DELETE FROM _members WHERE topic IN (
               SELECT topic FROM _members GROUP BY 1 HAVING count(DISTINCT wiki) < 2
           );"""
    )
