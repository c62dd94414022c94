"""Derive the topics' titles and names from what the clustering found, and from the verdicts."""

from collections.abc import Sequence

from secalign.release.sqlite_file import UNJOURNALLED
from secalign.release.topic_file import TopicFile
from secalign.release.verdicts import PAIR, RIGHT, TOPIC, Standing, Verdict, key_of, spelled

# An appendix is a topic whose sections stand near the end, and are seldom prose.
_APPENDIX_PLACE, _APPENDIX_PROSE = 0.72, 0.3
# A rare title that a speaker has explained belongs to its topic without naming it.
_SUMMARISE = f"""
INSERT OR IGNORE INTO names
SELECT topic, wiki, t.title, t.level, t.sureness, 0
FROM titles AS t LEFT JOIN _members AS m USING (wiki, folded, topic)
WHERE m.uses OR t.uses > 1 ORDER BY topic, wiki, t.uses * coalesce(m.sureness, 1) DESC, t.title;
INSERT INTO topics
SELECT topic, sum(t.uses), count(DISTINCT wiki), nullif(max(m.item), 0),
       coalesce(sum(m.uses * m.place) / sum(m.uses) > {_APPENDIX_PLACE}
           AND sum(m.uses * m.prose) / sum(m.uses * (m.prose IS NOT NULL)) < {_APPENDIX_PROSE}, 0)
FROM titles AS t LEFT JOIN _members AS m USING (wiki, folded, topic) GROUP BY topic;
"""


def on_topics(topics: TopicFile, log: Sequence[Verdict]) -> list[tuple[Verdict, int | None]]:
    """Those that stand, the newest first, each with its topic."""
    topic_of = topics.subjects(log)
    standing = Standing((one for one in log if one.scope != PAIR), topic_of)
    return [(one, topic_of(one)) for one in standing]


def lay_over_topics(draft: TopicFile, log: Sequence[Verdict]) -> None:
    draft.db.executescript(
        f"""{UNJOURNALLED} BEGIN; INSERT INTO titles
            SELECT topic, wiki, title, folded, uses, level, sureness, 0 FROM _members;"""
    )
    for one, topic in on_topics(draft, log):
        row = *one[:5], topic, bool(topic), one.scope, one.time
        draft.db.execute("INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        if topic:
            (_put_in if one.verdict == RIGHT else _take_out)(draft, topic, one)
    draft.db.executescript(_SUMMARISE)


def _put_in(draft: TopicFile, topic: int, one: Verdict) -> None:
    """A title can name several topics, but belongs to that of its newest verdict."""
    wiki = one.target_language
    own = draft.member(wiki, one.target) or {"title": None, "uses": 0, "level": None}
    title = spelled(one.target, wiki, own["title"])
    key = own["folded"] if own["title"] else key_of(title, wiki)
    draft.db.execute(
        "DELETE FROM titles WHERE wiki = ? AND folded = ? AND NOT corrected", [wiki, key]
    )
    row = topic, wiki, title, key, own["uses"], own["level"]
    draft.db.execute("INSERT OR IGNORE INTO titles VALUES (?, ?, ?, ?, ?, ?, 1, 1)", row)
    if one.scope == TOPIC:
        name = topic, wiki, title, own["level"]
        draft.db.execute("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?, 1, 1)", name)


def _take_out(draft: TopicFile, topic: int, one: Verdict) -> None:
    """Without a title, all of that wiki's."""
    own = draft.member(one.target_language, one.target)
    if own or not one.target:
        sql = "DELETE FROM titles WHERE topic = ?1 AND wiki = ?2 AND folded = coalesce(?3, folded)"
        draft.db.execute(sql, [topic, one.target_language, own and own["folded"]])
