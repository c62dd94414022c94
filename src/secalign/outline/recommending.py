"""From an article's name to its outline in one wiki."""

from collections.abc import Sequence
from contextlib import suppress

from secalign.errors import NotFoundError
from secalign.outline.arranging import Arrangement, Entry
from secalign.outline.target_titles import Title, Titles
from secalign.outline.votes import Ballot, Subject, are_most
from secalign.release.coverage import might_cover, siblings
from secalign.release.outline_file import OutlineFile
from secalign.release.records import Outline, OutlineSection, Reading
from secalign.release.results import Results
from secalign.release.topic_file import TopicFile
from secalign.wikimedia.addresses import section_url

_FIRST_FEW, _AT_MOST = 5, 30  # subjects, unless a limit is given
# Of the siblings, how many must have a subject: among the first few, and beyond them.
_SOME, _ENOUGH = 1 / 8, 1 / 3
_USUAL_APPENDIX = 0.25  # of the uses of the wiki's commonest


def outline(
    results: Results,
    topics: TopicFile,
    article: str,
    wikis: tuple[str | None, str],
    languages: Sequence[str],
    limit: int | None,
) -> Outline:
    """`wikis` are that of the article's title, if it is known, and the target."""
    source, target = wikis
    named_in = [source] if source else [target, *languages, "enwiki", *topics.wikis]
    item, source = _item(results, [wiki for wiki in named_in if wiki in topics.wikis], article)
    if not (articles := dict(siblings(results.folder, topics, item))):
        raise NotFoundError(f"No wiki of this folder has an article with the item Q{item}.")
    with Titles(results, topics, target) as titles:
        ballot, own = Ballot(articles, titles), articles.get(target)
        voters, subjects = ballot.voters, ballot.subjects()
        chosen = recommended(subjects, len(voters), limit)
        closing = appendices(subjects, len(voters), titles.usual_appendices())
        arrangement = Arrangement(own, ballot, [*subjects, *closing], titles)
        arrangement.add([*chosen, *closing])
        untitled = ballot.untitled()
    hubs = results.folder.entry(f"{target}.sqlite").get("hubs", ())
    likely_read = [*languages, source, "enwiki", *hubs, *voters]

    def reading(wiki: str, at: int) -> Reading:
        place = wiki, articles[wiki].title, voters[wiki].headings[at].title
        return Reading(*place, section_url(*place))

    def section(entry: Entry, before: Entry | None) -> OutlineSection:
        title, votes = entry.subject.title, entry.subject.sure_votes()
        parent = topics.traits(title.topic)[1] if title.topic else None
        is_unsure = own and might_cover(own, title.text, title.is_appendix, parent)
        read = languages or [wiki for wiki in likely_read if wiki in votes][:1]
        return OutlineSection(
            entry.heading,
            entry.level,
            "present" if entry.is_present else "unsure" if is_unsure else "missing",
            len(votes),
            next((n for n, one in enumerate(chosen, 1) if one is entry.subject), None),
            title.is_appendix,
            title.topic,
            before.heading if before else None,
            tuple(reading(wiki, votes[wiki].at) for wiki in read if wiki in votes),
        )

    entries = arrangement.entries()
    sections = tuple(map(section, entries, [None, *entries]))
    shown = tuple(
        next(reading(wiki, places[wiki]) for wiki in likely_read if wiki in places)
        for places in untitled
    )
    return Outline(f"Q{item}", target, own.title if own else None, len(voters), sections, shown)


def _item(results: Results, wikis: Sequence[str], article: str) -> tuple[int, str]:
    """By the first of these wikis that has such an article."""
    for wiki in dict.fromkeys(wikis):
        with OutlineFile(results.folder, wiki) as outlines, suppress(NotFoundError):
            return outlines.item(article), wiki
    raise NotFoundError(
        f"{wikis[0] if len(wikis) == 1 else 'This folder'} has no article {article.strip()!r} with "
        "a Wikidata item. Give its exact title, not a redirect's, or its item, like Q42."
    )


def recommended(subjects: Sequence[Subject], voters: int, limit: int | None) -> list[Subject]:
    """But for the appendices."""
    ranked = [subject for subject in subjects if not subject.title.is_appendix]
    least = [_SOME] * _FIRST_FEW + [_ENOUGH] * len(ranked)
    agreed = [s for s, share in zip(ranked, least, strict=False) if _is_agreed(s, share * voters)]
    return ranked[:limit] if limit else agreed[:_AT_MOST]


def _is_agreed(subject: Subject, least: float) -> bool:
    """One sibling's subheading, like "First season", means little without its section."""
    votes = subject.sure_votes().values()
    return len(votes) >= least and (len(votes) > 1 or all(vote.is_top for vote in votes))


def appendices(
    subjects: Sequence[Subject], voters: int, most_used: Sequence[Title]
) -> list[Subject]:
    """Those that the wiki uses most, and those of its own that most siblings have."""
    usual = {title.topic: Subject(title) for title in reversed(most_used)}
    for subject in (one for one in subjects if one.title.is_appendix):
        subject.title = usual.get(subject.title.topic, subject).title
        usual[subject.title.topic] = subject
    most = max((one.title.uses for one in usual.values()), default=0)
    kept: list[Subject] = []
    for one in sorted(usual.values(), key=lambda one: -one.title.uses):
        # Two spellings of one title may be in two topics, but the same headings vote for both.
        is_twin = any(2 * len(one.headings() & k.headings()) > len(one.headings()) for k in kept)
        is_common = are_most(len(one.sure_votes()), voters)
        if (one.title.uses >= _USUAL_APPENDIX * most or is_common) and not is_twin:
            kept.append(one)
    return kept
