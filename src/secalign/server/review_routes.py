"""The routes of the page's Review. Verdicts stay in the browser; the server only reads."""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from secalign.api import Alignments, known_target, known_wiki
from secalign.corrections.verdicts import PAIR, SCOPES, TOPIC, Corrections, read_corrections
from secalign.database.keeping import kept_corrections, kept_topic_verdicts
from secalign.database.reports import read_report
from secalign.database.schema import CONFIDENT
from secalign.errors import NotFoundError, SecalignError
from secalign.server import topic_questions
from secalign.server.pair_questions import Review, review
from secalign.wikimedia.wikis import parse_wikis
from secalign.wikitext.spelling import MAX_QUERY_CHARACTERS

Title = Annotated[str, Query(max_length=MAX_QUERY_CHARACTERS)]
Share = Annotated[float, Query(ge=0, le=1)]
Wiki = Annotated[str, Query(max_length=40, description="Like frwiki or fr")]
Wikis = Annotated[str, Query(max_length=4000, description="Like en,fr")]
TopicId = Annotated[int, Query(ge=0, lt=2**63)]
_EXAMPLES = 3


@dataclass(frozen=True)
class Verdict:
    source_language: str
    target_language: str
    source: str
    target: str
    verdict: str
    scope: str
    topic: int | None


def speaker_routes(alignments: Alignments, location: Path) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def with_topics(rows: list[tuple[Any, ...]]) -> list[Verdict]:
        with suppress(NotFoundError), closing(alignments._topic_file()) as topics:
            places = (row[5] == TOPIC and topics.membership(row[0], row[2]) for row in rows)
            return [Verdict(*row, p[0] if p else None) for row, p in zip(rows, places, strict=True)]  # type: ignore[call-arg]
        return [Verdict(*row, None) for row in rows]  # type: ignore[call-arg]

    @routes.get("/review")
    def doubts(
        source: Wiki, target: Wiki, threshold: Share = CONFIDENT, title: Title | None = None
    ) -> Review:
        """A pair's most used titles that have no answer above the threshold."""
        with alignments._answering(source) as answerer:
            return review(answerer, str(known_target(answerer, target)), threshold, title)

    @routes.get("/review/topics")
    def to_name(
        target: Wiki, languages: Wikis = "en", topic: TopicId | None = None
    ) -> topic_questions.Naming:
        """The most used topics that no verdict has named in a wiki."""
        with closing(alignments._topic_file()) as topics:
            wiki = known_wiki(target, topics.wikis, topics.path)
            return topic_questions.naming(topics, wiki, parse_wikis(languages), topic)

    @routes.get("/review/titles")
    def to_explain(target: Wiki, languages: Wikis = "en") -> topic_questions.Meanings:
        """A wiki's most used titles, each with the topics that it may belong to."""
        with closing(alignments._topic_file()) as topics, alignments._answering(target) as answerer:
            return topic_questions.meanings(answerer, topics, parse_wikis(languages))

    @routes.get("/review/sample")
    def sample(target: Wiki) -> dict[str, Any]:
        """The random answers from which the report takes a wiki's precision."""
        entries = read_report(location)
        entry = entries[known_wiki(target, entries, location)]
        return {name: entry[name] for name in ("hub", "sample")}

    @routes.get("/examples")
    def examples(title: Title, source: Wiki) -> list[str]:
        """Articles that have this heading."""
        sql = """SELECT a.title FROM evidence AS e JOIN articles AS a
                 ON a.item IN (e.oldest_item, e.newest_item) WHERE e.source = ?
                 GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?"""
        with alignments._opened(source) as database:
            rows = database.query(sql, title, _EXAMPLES) if database.is_ours else ()
            return [article for (article,) in rows]

    @routes.get("/verdicts")
    def exported() -> list[Verdict]:
        """Those that the folder keeps."""
        of_pairs = _rows(kept_corrections(location, alignments.sources()), PAIR)
        return with_topics([*((*one, TOPIC) for one in kept_topic_verdicts(location)), *of_pairs])

    @routes.post("/verdicts")
    def read_file(
        content: Annotated[bytes, Body(media_type="application/octet-stream")],
    ) -> list[Verdict]:
        """The rows of a corrections file. Nothing is kept."""
        with TemporaryDirectory() as folder:
            (path := Path(folder, "corrections")).write_bytes(content)
            try:
                return with_topics([r for s in SCOPES for r in _rows(read_corrections(path, s), s)])
            except SecalignError as error:
                raise SecalignError(str(error).replace(str(path), "The file")) from error

    return routes


def _rows(corrections: Corrections, scope: str) -> list[tuple[Any, ...]]:
    found = [(one.line, wikis, one) for wikis, rows in corrections.items() for one in rows]
    return [(*wikis, *one[:3], scope) for _, wikis, one in sorted(found, key=lambda row: row[0])]
