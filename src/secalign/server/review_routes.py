"""The routes of the page's Review. Verdicts stay in the browser; the server only reads."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, Field

from secalign.errors import SecalignError
from secalign.release.answers import Answerer
from secalign.release.corrections_file import read_corrections
from secalign.release.reporting import read_report
from secalign.release.results import Results, known_wiki
from secalign.release.schema import CONFIDENT
from secalign.release.verdict_log import by_time, read_log, subjects
from secalign.release.verdicts import PAIR, Standing, Verdict, plain
from secalign.server import topic_questions
from secalign.server.pair_questions import Review, review
from secalign.wikimedia.wikis import parse_wiki, parse_wikis
from secalign.wikitext.spelling import MAX_QUERY_CHARACTERS

Title = Annotated[str, Query(max_length=MAX_QUERY_CHARACTERS)]
Share = Annotated[float, Query(ge=0, le=1)]
Wiki = Annotated[str, Query(max_length=40, description="Like frwiki or fr")]
Wikis = Annotated[str, Query(max_length=4000, description="Like en,fr")]
TopicId = Annotated[int, Query(ge=0, lt=2**63)]
_EXAMPLES = 3


class Row(BaseModel):
    """Of a corrections file."""

    source_language: str = Field(max_length=40)
    target_language: str = Field(max_length=40)
    source: str = Field(max_length=MAX_QUERY_CHARACTERS)
    target: str = Field(max_length=MAX_QUERY_CHARACTERS)
    verdict: Literal["right", "wrong", "withdrawn"]
    scope: Literal["pair", "topic", "meaning"]
    time: str = Field(max_length=40)


class Placed(Row):
    topic: int | None = None
    is_kept: bool = False  # by the folder


@dataclass(frozen=True)
class Outcome:
    standing: list[Placed]  # the newest first
    overruled: list[Placed]  # those that stand in the folder, until it gets the rows


def speaker_routes(results: Results) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def outcome(rows: list[Row], target: str | None = None) -> Outcome:
        kept, new = read_log(results.folder), [Verdict(**dict(row)) for row in rows]
        log, is_kept = by_time(dict.fromkeys([*kept, *new])), set(kept).__contains__
        with results.topics() if results.has_topics else nullcontext() as topics:
            topic_of = subjects(topics, log)

            def standing(entries: list[Verdict]) -> list[Verdict]:
                own = (one for one in entries if target in (None, one.target_language))
                return list(Standing(own, topic_of))

            def placed(one: Verdict) -> Placed:
                topic = None if one.scope == PAIR else topic_of(one)
                return Placed(**one._asdict(), topic=topic, is_kept=is_kept(one))

            now = dict.fromkeys(standing(log))
            overruled = (one for one in standing(kept) if one not in now)
            return Outcome(list(map(placed, now)), list(map(placed, overruled)))

    @routes.get("/review")
    def doubts(
        source: Wiki, target: Wiki, threshold: Share = CONFIDENT, title: Title | None = None
    ) -> Review:
        """A pair's most used titles that have no answer above the threshold."""
        with Answerer(results, source) as answerer:
            return review(answerer, answerer.known(target), threshold, title)

    @routes.get("/review/topics")
    def to_name(
        target: Wiki, languages: Wikis = "en", topic: TopicId | None = None
    ) -> topic_questions.Naming:
        """The most used topics that no verdict has named in a wiki."""
        with results.topics() as topics:
            wiki = known_wiki(target, topics.wikis, topics.path)
            return topic_questions.naming(topics, wiki, parse_wikis(languages), topic)

    @routes.get("/review/titles")
    def to_explain(target: Wiki, languages: Wikis = "en") -> topic_questions.Meanings:
        """A wiki's most used titles, each with the topics that it may belong to."""
        with results.topics() as topics, Answerer(results, target) as answerer:
            return topic_questions.meanings(answerer, topics, parse_wikis(languages))

    @routes.get("/review/sample")
    def sample(target: Wiki) -> dict[str, Any]:
        """A wiki's most used answers, and the random ones from which it gets its precision."""
        entries = read_report(results.folder)
        entry = entries[known_wiki(target, entries, results.location)]
        return {name: entry.get(name, []) for name in ("hub", "most_used", "sample")}

    @routes.get("/review/plain")
    def without_markup(title: Title, source: Wiki) -> str:
        """The title that a heading with this markup would have."""
        return plain(title, parse_wiki(source))

    @routes.get("/examples")
    def examples(title: Title, source: Wiki) -> list[str]:
        """Articles that have this heading."""
        sql = """SELECT a.title FROM shown AS e JOIN articles AS a
                 ON a.item IN (e.oldest_item, e.newest_item) WHERE e.source = ?
                 GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?"""
        with results.database(source) as database:
            return database.column(sql, title, _EXAMPLES) if database.has_evidence else []

    @routes.get("/verdicts")
    def exported() -> list[Placed]:
        """Those that stand in the folder, the newest first."""
        return outcome([]).standing

    @routes.post("/verdicts/outcome")
    def with_rows(rows: list[Row], target: Wiki | None = None) -> Outcome:
        """What would stand if the folder got these rows. Nothing is kept."""
        return outcome(rows, target and parse_wiki(target))

    @routes.post("/verdicts")
    def read_file(
        content: Annotated[bytes, Body(media_type="application/octet-stream")],
    ) -> list[Row]:
        """The rows of a corrections file, the oldest first. Nothing is kept."""
        with TemporaryDirectory() as folder:
            (path := Path(folder, "corrections")).write_bytes(content)
            try:
                return [Row(**one._asdict()) for one in read_corrections(path)]
            except SecalignError as error:
                raise SecalignError(str(error).replace(str(path), "The file")) from error

    return routes
