"""Signs that two articles are not what they were given as."""

from collections import Counter
from collections.abc import Iterator

from secalign.compare.candidates import Candidates
from secalign.compare.layout import Layout
from secalign.compare.reading import Article
from secalign.database.finding import find_answers
from secalign.database.reader import Database
from secalign.wikitext.spelling import fold

_TITLES_TRIED = 40


def cautions(
    database: Database, candidates: Candidates, target_wiki: str, source: Article, target: Article
) -> Iterator[str]:
    for side, article in (("source", source), ("target", target)):
        if article.redirect:
            yield f"The {side} is a redirect to {article.redirect!r}. Give that article instead."
        elif not article.layout.tops:
            yield f"The {side} has no headings. " + (
                "Give wikitext, with lines like == History ==."
                if side == "source"
                else "Its text may cover what is called missing; if it is rendered, give wikitext."
            )
    if len(target.layout.tops) == 1 and candidates.knows_target(target.layout.tops[0].title):
        return  # one word may well belong to several languages
    if wiki := _likelier_wiki(database, target_wiki, source.layout, target.layout):
        yield f"The target seems to be from {wiki}, not {target_wiki}. Check its language."


def _likelier_wiki(database: Database, chosen: str, source: Layout, target: Layout) -> str | None:
    """By whose words for the source's titles the target uses."""
    theirs = {fold(part.title) for part in target.parts}
    titles = list(dict.fromkeys(part.title for part in source.tops))[-_TITLES_TRIED:]
    hits: Counter[str] = Counter()
    for title in titles:
        answers = find_answers(database, title, None)
        hits.update(sorted({a.target_language for a in answers if fold(a.target) in theirs}))
        hits[database.wiki] += bool(answers) and fold(title) in theirs
    for wiki, count in hits.most_common(1):
        if count > 2 * hits[chosen] and 3 * count >= min(len(titles), len(target.tops)):
            return wiki
    return None
