"""A read-only JSON API over the databases, and the page that uses it."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from pydantic import BaseModel, Field

from secalign import __version__
from secalign.api import Alignments, Translating, checked_title, no_alignment
from secalign.errors import NotFoundError, SecalignError
from secalign.outline.printing import as_wikitext
from secalign.release import reporting
from secalign.release.answers import Answerer
from secalign.release.gap_lists import ALL, GapList, read_gaps, saved_pairs
from secalign.release.pasted import meant
from secalign.release.records import (
    Alignment,
    Comparison,
    Coverage,
    Evidence,
    GeneratedTitle,
    Outline,
    PageTitle,
    Topic,
)
from secalign.release.results import Results
from secalign.server.review_routes import Title, TopicId, Wiki, speaker_routes
from secalign.wikimedia.wikis import cx_code, language_name, parse_wiki, subdomain

MAX_REQUEST_BYTES = 16 * 2**20
_WEB = Path(__file__).with_name("web")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src 'self' data:"}
_REPORT_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
}


class Articles(BaseModel):
    source: str = Field(max_length=40)
    target: str = Field(max_length=40)
    # With a limit, pydantic also refuses a lone surrogate.
    source_wikitext: str = Field(max_length=MAX_REQUEST_BYTES)
    target_wikitext: str = Field(max_length=MAX_REQUEST_BYTES)


@dataclass(frozen=True)
class OutlineAndSkeleton(Outline):
    wikitext: str


class Pair(BaseModel):
    source_language: str
    target_language: str
    sources: int | None = None
    coverage: float | None = None
    mean_probability: float | None = None
    measured_precision: float | None = None
    measured_sources: int | None = None
    confident_sources: int | None = None
    through_hubs: bool = False


class Overview(BaseModel):
    language_codes: dict[str, str]
    pairs: list[Pair]
    has_translator: bool
    language_names: dict[str, str]
    subdomains: dict[str, str]
    gap_lists: list[list[str]]  # source and target
    problems: list[str]  # databases that can't be read
    has_topics: bool
    has_report: bool


def create_app(
    location: Path, dependencies: Sequence[Any] = (), translator: Translating | None = None
) -> FastAPI:
    """`dependencies`, such as a login, guard every route. The page uses relative addresses only."""
    app = FastAPI(
        title="secalign", version=__version__, openapi_url=None, dependencies=dependencies
    )
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.middleware("http")(_limit_size)
    app.exception_handler(SecalignError)(_refusal)
    app.exception_handler(RequestValidationError)(_invalid)
    alignments, results = Alignments(location, translator), Results(location)

    @app.get("/api/pairs")
    def pairs() -> Overview:
        """Every direction, with its coverage and precision."""
        found, problems = [], []
        for source in alignments.sources():
            try:
                rows = alignments.summary(source).values()
                found += [Pair(source_language=source, **row) for row in rows]
            except SecalignError as error:
                problems.append(str(error))
        wikis = sorted({w for pair in found for w in (pair.source_language, pair.target_language)})
        return Overview(
            language_codes={wiki: cx_code(wiki) for wiki in wikis},
            pairs=found,
            has_translator=bool(translator),
            language_names={wiki: language_name(wiki) for wiki in wikis},
            subdomains={wiki: subdomain(wiki) for wiki in wikis},
            gap_lists=saved_pairs(results.folder),
            problems=problems,
            has_topics=results.has_topics,
            has_report=results.folder.has(reporting.REPORT),
        )

    @app.get("/api/lookup")
    def lookup(title: Title, source: Wiki, target: Wiki | None = None) -> list[Alignment]:
        """A title's ranked targets in one wiki, or in all. An unknown title gets a 404."""
        if found := alignments.lookup(title, source, target):
            return found
        raise NotFoundError(no_alignment(location, title, source))

    @app.get("/api/page_titles")
    def page_titles(title: Title, source: Wiki, target: Wiki | None = None) -> list[PageTitle]:
        """For wikis that have no heading for a title's subject, their page's title for it."""
        return alignments.page_titles(title, source, target)

    @app.get("/api/no_counterpart")
    def no_counterpart(title: Title, source: Wiki) -> list[str]:
        """The wikis of which a speaker said that they have no such section."""
        with Answerer(results, source) as answerer:
            rejected = answerer.rejected(meant(answerer.database, checked_title(title)))
            return sorted({one.target_language for one in rejected if not one.target})

    @app.get("/api/fallback")
    def fallback(title: Title, source: Wiki, target: Wiki) -> GeneratedTitle | None:
        """A generated title, if the server has a translator and no alignment passes 0.6."""
        return alignments.fallback(title, source, target)

    @app.get("/api/titles")
    def titles(title: Title, source: Wiki) -> list[str]:
        """Source titles that begin like this one, or look like it."""
        return alignments.nearest(title, source, limit=8)

    @app.get("/api/explain")
    def explain(title: Title, source: Wiki, target: Wiki) -> list[Evidence]:
        """The evidence for each of a title's targets."""
        return alignments.explain(title, source, target)

    @app.get("/api/topics")
    def topics(
        title: Title | None = None,
        source: Wiki | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 20,
        id: TopicId | None = None,
    ) -> list[Topic]:
        """The most used topics, of all wikis or of one; or the topic of a title, or of an id."""
        if id is not None:
            with results.topics() as file:
                return file.described([id])
        return alignments.topics(title, source, limit)

    @app.get("/api/coverage")
    def coverage(
        article: Title,
        source: Wiki,
        languages: Annotated[str, Query(max_length=2000)] = "",
        top_only: bool = False,
    ) -> Coverage:
        """Which wikis cover which topics of one article."""
        return alignments.coverage(article, source, re.findall(r"[^, ]+", languages), top_only)

    @app.get("/api/outline")
    def outline(
        article: Title,
        target: Wiki,
        source: Wiki | None = None,
        languages: Annotated[str, Query(max_length=2000)] = "",
        limit: Annotated[int | None, Query(ge=1)] = None,
    ) -> OutlineAndSkeleton:
        """The sections that an article should have in the target wiki."""
        found = alignments.outline(article, target, source, re.findall(r"[^, ]+", languages), limit)
        return OutlineAndSkeleton(**vars(found), wikitext=as_wikitext(found))

    @app.post("/api/compare")
    def compare(given: Articles) -> Comparison:
        """Match two articles' sections, and suggest titles for those that the target lacks."""
        return alignments.compare(
            given.source_wikitext, given.target_wikitext, given.source, given.target
        )

    @app.get("/api/gaps")
    def gaps(source: Annotated[str, Query(max_length=200)], target: Wiki) -> GapList:
        """The sections most worth translating, as `secalign gaps --save` kept them."""
        sources = ALL if source == ALL else "+".join(map(parse_wiki, re.split("[+, ]", source)))
        return read_gaps(results.folder, sources, parse_wiki(target))

    app.include_router(speaker_routes(results))

    @app.get("/report", include_in_schema=False)
    def report() -> HTMLResponse:
        page = reporting.page(reporting.read_report(results.folder))
        return HTMLResponse(page, headers=_REPORT_HEADERS)

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return app.openapi()

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_WEB / "index.html", headers=_PAGE_HEADERS)

    @app.get("/web/{name}", include_in_schema=False)
    def asset(name: str) -> FileResponse:
        if name not in {path.name for path in _WEB.iterdir()}:
            raise NotFoundError("The page has no such file.")
        return FileResponse(_WEB / name)

    return app


def _refusal(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFoundError) else 422)


def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    """Without what was sent, which may be large, or no JSON that can be written back."""
    mistakes = [{key: one[key] for key in ("loc", "msg", "type")} for one in error.errors()]
    return JSONResponse({"detail": mistakes}, 422)


async def _limit_size(
    request: Request, proceed: Callable[[Request], Awaitable[Response]]
) -> Response:
    if "transfer-encoding" in request.headers:
        return JSONResponse({"detail": "Send a Content-Length."}, 411)
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return JSONResponse(
            {"detail": "A request holds at most 16 MiB. Send one pair of articles."}, 413
        )
    return await proceed(request)
