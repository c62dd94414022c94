"""What a speaker is asked in order to settle their wiki: topics to name, and titles to explain."""

from collections.abc import Sequence
from dataclasses import dataclass

from secalign.release.answers import Answerer
from secalign.release.topic_file import TopicFile
from secalign.release.verdicts import key_of

MAX_QUESTIONS, _CHOICES = 500, 5


@dataclass(frozen=True)
class Subject:
    """A topic, as the reader of some languages sees it."""

    topic: int
    names: dict[str, str]  # in those languages; or if it has none there, in another
    uses: int  # in all wikis but the speaker's
    titles: list[str]  # the speaker's wiki's: its name first


@dataclass(frozen=True)
class Naming:
    uses: int  # of all headings in the other wikis
    settled_uses: int  # of those whose topic has a verdict for this wiki
    topics: list[Subject]  # the most used of the others


@dataclass(frozen=True)
class Meaning:
    title: str
    uses: int
    topic: int | None
    choices: list[Subject]  # its topic first


@dataclass(frozen=True)
class Meanings:
    uses: int  # of the wiki's own headings
    settled_uses: int
    titles: list[Meaning]


def subject(topics: TopicFile, topic: int, wiki: str, languages: Sequence[str]) -> Subject:
    """A verdict names a topic by a title that the clustering gave it, so those come first."""
    sql = """SELECT wiki, title, uses FROM titles AS t
             LEFT JOIN names AS n USING (topic, wiki, title) WHERE topic = ?
             ORDER BY wiki != ? AND t.corrected, n.title IS NULL, uses DESC, title"""
    rows = list(topics.query(sql, topic, wiki))
    others = [row for row in rows if row[0] != wiki]
    names = {row[0]: row[1] for row in reversed(others)}
    read = [language for language in languages if language in names] or [r[0] for r in others[:1]]
    return Subject(
        topic,
        {language: names[language] for language in read},
        sum(row[2] for row in others),
        [row[1] for row in rows if row[0] == wiki],
    )


def naming(topics: TopicFile, wiki: str, languages: Sequence[str], first: int | None) -> Naming:
    """`first` is a topic to ask for before the others, even if it is settled."""
    settled = """SELECT topic FROM corrections WHERE target_language = ?1 AND applied
                 AND scope = 'topic' AND (verdict = 'right' OR target = '')"""
    own = "SELECT total(uses) FROM titles WHERE topic = id AND wiki = ?1"
    sql = f"""SELECT id FROM topics WHERE id NOT IN ({settled}) OR id = ?2
              ORDER BY id IS NOT ?2, uses - ({own}) DESC, id LIMIT {MAX_QUESTIONS}"""
    found = (
        subject(topics, number, wiki, languages)
        for (number,) in list(topics.query(sql, wiki, first))
    )
    return Naming(
        topics.one("SELECT ifnull(sum(uses), 0) FROM wikis WHERE wiki != ?", wiki),
        topics.one(
            f"SELECT ifnull(sum(uses), 0) FROM titles WHERE wiki != ?1 AND topic IN ({settled})",
            wiki,
        ),
        [one for one in found if one.names],
    )


def meanings(answerer: Answerer, topics: TopicFile, languages: Sequence[str]) -> Meanings:
    wiki = answerer.database.wiki
    sql = """SELECT target FROM corrections WHERE target_language = ? AND applied
             AND (verdict = 'right' OR scope = 'meaning')"""
    keys = {key_of(title, wiki) for title in topics.column(sql, wiki)}
    # With max(), SQLite takes the title from the row that has it: the most used spelling.
    sql = "SELECT title, sum(count), max(count) FROM sources GROUP BY folded ORDER BY 2 DESC, 1"
    rows = [(title, uses) for title, uses, _ in answerer.database.query(sql)]
    found, judged = [], {title for title, _ in rows if keys and key_of(title, wiki) in keys}
    for title, uses in [row for row in rows if row[0] not in judged][:MAX_QUESTIONS]:
        answers = [
            a for other in filter(answerer.has, languages) for a in answerer.answers(title, other)
        ]
        answers.sort(key=lambda one: -one.probability)
        own = topics.membership(wiki, title)
        places = [own, *(topics.membership(one.target_language, one.target) for one in answers)]
        numbers = list(dict.fromkeys(place[0] for place in places if place))[:_CHOICES]
        choices = [subject(topics, number, wiki, languages) for number in numbers]
        found.append(Meaning(title, uses, own[0] if own else None, [c for c in choices if c.names]))
    settled = sum(uses for title, uses in rows if title in judged)
    return Meanings(sum(uses for _, uses in rows), settled, found)
