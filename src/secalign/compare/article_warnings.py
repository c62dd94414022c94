"""Signs that two articles are not what they were given as."""

from collections import Counter
from collections.abc import Iterator

from secalign.compare.article import Article
from secalign.compare.layout import Layout
from secalign.compare.token_vectors import MAX_PASSAGES
from secalign.release import title_search
from secalign.release.database import Database
from secalign.wikitext.spelling import fold

_TITLES_TRIED = 40


def cautions(
    database: Database,
    backwards: Database | None,
    target_wiki: str,
    source: Article,
    target: Article,
) -> Iterator[str]:
    for side, article in (("source", source), ("target", target)):
        if article.redirect:
            yield f"The {side} is a redirect to {article.redirect!r}. Give that article instead."
        elif not article.layout.tops:
            yield f"The {side} has no headings. " + (
                "Give wikitext, with lines like == History ==."
                if side == "source"
                else "All of it counts as its lead; if it is rendered, give wikitext."
            )
        if article.layout.text and len(article.layout.text.lengths) == MAX_PASSAGES:
            yield f"Only the first {MAX_PASSAGES:,} passages of the {side} were read for meaning."
    as_given = _known(database, source.layout) + _known(backwards, target.layout)
    swapped = _known(database, target.layout) + _known(backwards, source.layout)
    if swapped >= 2 and swapped > 2 * as_given and _known(database, source.layout) < swapped / 4:
        yield (
            f"The articles seem to be the wrong way round: the source should be from "
            f"{database.wiki}, and the target from {target_wiki}. Swap them."
        )
        return
    if len(target.layout.tops) == 1 and _known(backwards, target.layout):
        return  # one word may well belong to several languages
    is_stored = target_wiki in database.targets
    if is_stored and (wiki := _likelier_wiki(database, target_wiki, source.layout, target.layout)):
        yield f"The target seems to be from {wiki}, not {target_wiki}. Check its language."


def _known(database: Database | None, layout: Layout) -> int:
    """How many of the article's last titles the wiki uses."""
    titles = list(dict.fromkeys(part.title for part in layout.parts))[-_TITLES_TRIED:]
    return sum(bool(title_search.spellings(database, t)) for t in titles) if database else 0


def _likelier_wiki(database: Database, chosen: str, source: Layout, target: Layout) -> str | None:
    """By whose words for the source's titles the target uses."""
    theirs = {fold(part.title) for part in target.parts}
    titles = list(dict.fromkeys(part.title for part in source.tops))[-_TITLES_TRIED:]
    hits: Counter[str] = Counter()
    for title in titles:
        known = title_search.spellings(database, title)
        answers = [answer for one in known for answer in database.answers(one, None)]
        hits.update(sorted({a.target_language for a in answers if fold(a.target) in theirs}))
        hits[database.wiki] += bool(answers) and fold(title) in theirs
    for wiki, count in hits.most_common(1):
        if count > 2 * hits[chosen] and 3 * count >= min(len(titles), len(target.tops)):
            return wiki
    return None
