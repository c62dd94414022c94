"""A title's answers in one database: its own, another spelling's, or a pattern's."""

from dataclasses import replace

from secalign.database import title_search
from secalign.database.patterns import from_patterns
from secalign.database.reader import Database
from secalign.database.records import Alignment, PageTitle
from secalign.wikitext.spelling import spelling_key


def find_answers(
    database: Database, title: str, target: str | None, forgive_typos: bool = False
) -> list[Alignment]:
    found = database.answers(title, target)
    if not found and (spellings := title_search.spellings(database, title)):
        found = _first_answered(database, spellings, target)
    elif not found and forgive_typos:  # a title that the wiki has is never a typo of another
        meant = _first_answered(database, title_search.corrections(database, title), target)
        found = [replace(answer, guessed=True) for answer in meant]
    if found and target:
        return found
    answered = {answer.target_language for answer in found}
    more = [a for a in from_patterns(database, title, target) if a.target_language not in answered]
    return sorted(found + more, key=lambda answer: answer.target_language)


def _first_answered(database: Database, titles: list[str], target: str | None) -> list[Alignment]:
    return next(filter(None, (database.answers(title, target) for title in titles)), [])


def find_page_titles(database: Database, title: str, target: str | None) -> list[PageTitle]:
    """But for those that a correction rejects."""
    if "page_titles" not in database.tables:
        return []
    for known in (title, *title_search.spellings(database, title)):
        if rows := list(database.query("SELECT * FROM page_titles WHERE source = ?", known)):
            rejected = {(wiki, spelling_key(text, wiki)) for wiki, text in database.rejected(known)}
            return [
                PageTitle(known, page, database.wiki, wiki, f"Q{item}")
                for _, wiki, page, item in rows
                if target in (None, wiki)
                and rejected.isdisjoint([(wiki, ""), (wiki, spelling_key(page, wiki))])
            ]
    return []
