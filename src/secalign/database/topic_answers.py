"""What topics add to a title's direct answers: their names, and the verdicts on them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from secalign.corrections.verdicts import RIGHT, TOPIC, WRONG, Correction, overriding
from secalign.database.reader import Database
from secalign.database.records import Alignment
from secalign.database.schema import CONFIDENT
from secalign.database.topic_file import TopicFile
from secalign.wikitext.numbers import all_numbers, exclude_each_other
from secalign.wikitext.spelling import spelling_key


def terms(source: float, target: float) -> dict[str, float]:
    """From the sureness of both titles' memberships."""
    return {"intercept": 1, "less_sure": min(source, target), "surer": max(source, target)}


def probability(weights: Mapping[str, float], source: float, target: float) -> float:
    log_odds = sum(weights[name] * value for name, value in terms(source, target).items())
    return round(1 / (1 + math.exp(-log_odds)), 6)


def implied_corrections(
    topics: TopicFile, source: str, target: str, title: str | None = None
) -> Iterator[Correction]:
    """What verdicts on topics mean for one direction: for all its sources, or for one title."""
    key = title and spelling_key(title, source)
    forwards = """SELECT t.title, c.target, c.verdict FROM corrections AS c
                  CROSS JOIN titles AS t ON t.topic = c.topic AND t.wiki = ?1
                  WHERE c.target_language = ?2 AND c.applied AND (?3 IS NULL OR t.folded = ?3)
                  ORDER BY c.rowid"""
    for row in topics.query(forwards, source, target, key):
        yield Correction(*row, scope=TOPIC)  # type: ignore[misc]
    backwards = "SELECT * FROM corrections WHERE target_language = ? AND applied ORDER BY rowid"
    for asked_in, _, asked, own, verdict, topic, _ in list(topics.query(backwards, source)):
        if not own or key not in (None, spelling_key(own, source)):
            continue
        table = "titles" if verdict == WRONG else "names"
        sql = f"SELECT title FROM {table} WHERE topic = ? AND wiki = ?"
        others = [other for (other,) in topics.query(sql, topic, target)]
        is_its_topic = (topics.membership(source, own) or [None])[0] == topic
        for other in others or [asked] * (asked_in == target):
            if verdict == WRONG or is_its_topic:
                yield Correction(own, other, verdict, scope=TOPIC)


def with_topics(
    topics: TopicFile,
    database: Database,
    title: str,
    methods: Mapping[str, str],
    direct: list[Alignment],
) -> list[Alignment]:
    """For the wikis in `methods`. The answers stay in order of wiki and rank."""
    by_wiki, of_pairs = defaultdict(list), defaultdict(list)
    for answer in direct:
        by_wiki[answer.target_language].append(answer)
    for verdict in database.pair_verdicts(title):
        of_pairs[verdict[0]].append(Correction(*verdict[1:]))
    topic, sureness = topics.membership(database.wiki, title) or (None, 0)
    names = {row["wiki"]: row for row in topics.query("SELECT * FROM names WHERE topic = ?", topic)}
    judged, found = topics.judged_wikis(), []
    for wiki, method in methods.items():
        answers, name, wikis = by_wiki[wiki], names.get(wiki), (database.wiki, wiki)
        if method != "hub":
            found += answers
            continue
        blank = Alignment(title, "", *wikis, 1.0, 1, name["level"] if name else None, topic=topic)
        is_open = not (answers and answers[0].probability > CONFIDENT)
        if name and is_open and not exclude_each_other(*map(all_numbers, (title, name["title"]))):
            own = next((a.probability for a in answers if a.target == name["title"]), 0)
            by_topic = probability(topics.weights, sureness, name["sureness"])
            if by_topic > own:
                answers = [a for a in answers if a.target != name["title"]]
                answers.append(replace(blank, target=name["title"], probability=by_topic))
                answers.sort(key=lambda answer: -answer.probability)
        implied = (
            [] if judged.isdisjoint(wikis) else list(implied_corrections(topics, *wikis, title))
        )
        verdicts = overriding(
            of_pairs[wiki], [one._replace(source=title) for one in implied], wikis
        )
        answers = _corrected(answers, verdicts, blank)
        found += [replace(answer, rank=rank) for rank, answer in enumerate(answers, 1)]
    return found


def _corrected(
    answers: list[Alignment], verdicts: Sequence[Correction], blank: Alignment
) -> list[Alignment]:
    """The database has applied those of its pair already, but not to a topic's name."""

    def key(title: str) -> str:
        return spelling_key(title, blank.target_language)

    first = []
    for one in verdicts:
        meant = [a for a in answers if not one.target or key(a.target) == key(one.target)]
        answers = [answer for answer in answers if answer not in meant]
        if one.verdict == RIGHT:
            known = meant[0] if meant else replace(blank, target=one.target)
            topic = blank.topic if one.scope == TOPIC else None
            first.append(replace(known, probability=1.0, corrected=True, topic=topic))
    return first + answers
