"""Derive the topics' titles and names from what the clustering found, and from the verdicts."""

from collections.abc import Sequence

from secalign.release.sqlite_file import UNJOURNALLED
from secalign.release.topic_file import PART, SENSE, TopicFile
from secalign.release.verdicts import PAIR, RIGHT, TOPIC, Standing, Verdict, key_of, spelled

# An appendix is a topic whose sections stand near the end, and are seldom prose.
_APPENDIX = 0.47  # their mean place, from 0 to 1, less their share of prose
_SAY = "min(m.uses, 200)"  # so that one wiki's bot doesn't decide
# A title counts for a further topic that it names if that has these shares of its own topic's uses.
# "Culture" may name "Arts and culture" for want of a better title, and doesn't cover it.
_AS_BROAD, _OTHER_SENSE = 0.4, 0.02
_NESTED = 0.3  # the share of its uses from which a topic's commonest parent is its usual one
# A vote's name stands unless a verdict took it. Then, or once a speaker has explained a title that
# is used more than once, the most used member is the name.
_SUMMARISE = f"""
INSERT OR IGNORE INTO names SELECT topic, wiki, title, level, sureness, 0 FROM _names
WHERE NOT EXISTS (
    SELECT 1 FROM taken AS t WHERE t.wiki = _names.wiki AND coalesce(t.topic = _names.topic, 1)
    AND coalesce(t.folded = _names.folded, 1) AND t.kept IS NOT _names.topic
);
INSERT OR IGNORE INTO names
SELECT topic, wiki, t.title, t.level, t.sureness, 0 FROM titles AS t
WHERE wiki IN (SELECT target_language FROM corrections) AND t.uses > 1
AND (t.corrected OR EXISTS (SELECT 1 FROM _names WHERE topic = t.topic AND wiki = t.wiki))
ORDER BY topic, wiki, t.uses DESC, t.title;

CREATE TEMP TABLE items AS
SELECT topic, item, count(DISTINCT wiki) AS wikis, sum(uses) AS uses FROM _members
WHERE item > 0 GROUP BY 1, 2;
CREATE INDEX temp.items_by_topic ON items(topic);
INSERT INTO topics
SELECT topic, sum(t.uses), count(DISTINCT wiki), (
           SELECT item FROM items WHERE topic = t.topic ORDER BY wikis DESC, uses DESC, item LIMIT 1
       ),
       coalesce(sum({_SAY} * m.place) / sum({_SAY})
           - sum({_SAY} * m.prose) / sum({_SAY} * (m.prose IS NOT NULL)) > {_APPENDIX}, 0),
       NULL
FROM titles AS t LEFT JOIN _members AS m USING (wiki, folded, topic) GROUP BY topic;
DELETE FROM names WHERE topic NOT IN (SELECT id FROM topics);
UPDATE topics SET parent = (
    SELECT n.parent FROM _nesting AS n CROSS JOIN topics AS above ON above.id = n.parent
    WHERE n.topic = topics.id AND above.uses > topics.uses AND above.appendix = topics.appendix
    GROUP BY 1 HAVING sum(n.uses) >= max(2, {_NESTED} * topics.uses)
    ORDER BY sum(n.uses) DESC, 1 LIMIT 1
);

INSERT OR IGNORE INTO _further
SELECT n.topic, wiki, n.title, folded, '{SENSE}', n.sureness
FROM _names AS n CROSS JOIN titles AS t USING (wiki, folded)
CROSS JOIN topics AS named ON named.id = n.topic CROSS JOIN topics AS own ON own.id = t.topic
WHERE t.topic != n.topic
AND n.title = (SELECT title FROM names WHERE topic = n.topic AND wiki = n.wiki)
AND named.uses >= iif(named.appendix = own.appendix, {_AS_BROAD}, {_OTHER_SENSE}) * own.uses;
INSERT OR IGNORE INTO _further
SELECT topic, wiki, title, folded, '{PART}', sureness FROM _parts
WHERE topic IN (SELECT id FROM topics)
AND topic IS NOT (SELECT topic FROM titles WHERE wiki = _parts.wiki AND folded = _parts.folded)
AND NOT EXISTS (
    SELECT 1 FROM taken AS t WHERE t.wiki = _parts.wiki AND coalesce(t.topic = _parts.topic, 1)
    AND coalesce(t.folded = _parts.folded, 1)
);
"""


def on_topics(topics: TopicFile, log: Sequence[Verdict]) -> list[tuple[Verdict, int | None]]:
    """Those that stand, the newest first, each with its topic."""
    topic_of = topics.subjects(log)
    standing = Standing((one for one in log if one.scope != PAIR), topic_of)
    return [(one, topic_of(one)) for one in standing]


def lay_over_topics(draft: TopicFile, log: Sequence[Verdict]) -> None:
    draft.db.executescript(
        f"""{UNJOURNALLED} BEGIN;
            CREATE TEMP TABLE taken(wiki, folded, topic, kept);  -- NULL stands for any
            CREATE INDEX temp.taken_by_wiki ON taken(wiki);
            INSERT INTO titles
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
    if one.scope != TOPIC:  # it has one meaning
        draft.db.execute("INSERT INTO taken VALUES (?, ?, NULL, ?)", [wiki, key, topic])
    else:
        if own["title"] and own["topic"] != topic:
            draft.db.execute("INSERT INTO taken VALUES (?, ?, ?, NULL)", [wiki, key, own["topic"]])
        name = topic, wiki, title, own["level"]
        draft.db.execute("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?, 1, 1)", name)


def _take_out(draft: TopicFile, topic: int, one: Verdict) -> None:
    """Without a title, all of that wiki's."""
    own = draft.member(one.target_language, one.target)
    key = own["folded"] if own else key_of(one.target, one.target_language) or None
    draft.db.execute("INSERT INTO taken VALUES (?, ?, ?, NULL)", [one.target_language, key, topic])
    if own or not one.target:
        sql = "DELETE FROM titles WHERE topic = ?1 AND wiki = ?2 AND folded = coalesce(?3, folded)"
        draft.db.execute(sql, [topic, one.target_language, own and own["folded"]])
