"""Which wikis cover which topics of an article, and for which that can't be told."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from secalign.errors import NotFoundError
from secalign.release.folder import Folder
from secalign.release.outline_file import Heading, OutlineFile
from secalign.release.records import Coverage, CoveredTopic
from secalign.release.topic_file import TopicFile, of_section


class Sibling(NamedTuple):
    """One wiki's article."""

    title: str
    headings: list[Heading]
    topics: list[list[int]]  # for each heading, its main one first


def siblings(folder: Folder, topics: TopicFile, item: int) -> Iterator[tuple[str, Sibling]]:
    topics.hold()
    for wiki in topics.wikis:
        with OutlineFile(folder, wiki) as outlines:
            if found := outlines.article(item):
                title, headings = found
                own = [of_section(topics.senses(wiki, h.title), h.is_closing) for h in headings]
                yield wiki, Sibling(title, headings, own)


def coverage(
    folder: Folder,
    topics: TopicFile,
    article: str,
    source: str,
    languages: Sequence[str] = (),
    top_only: bool = False,
) -> Coverage:
    """`article` is a title in the source wiki, or an item like Q42."""
    with OutlineFile(folder, source) as outlines:
        found = dict(siblings(folder, topics, item := outlines.item(article)))
    if source not in found:
        raise NotFoundError(f"{source} has no article with the item Q{item}. Change --from.")
    found = {source: found[source]} | found
    covering: dict[int, dict[str, str]] = defaultdict(dict)
    for wiki, one in found.items():
        pairs = [
            (n, at, h)
            for h, own in zip(one.headings, one.topics, strict=True)
            for at, n in enumerate(own)
        ]
        named = [
            (at, topics.top(n) != n, topics.top(n), h) if top_only else (at, False, n, h)
            for n, at, h in pairs
        ]
        for _, _, topic, heading in sorted(named, key=lambda row: (row[1], row[0])):
            covering[topic].setdefault(wiki, heading.title)
    covered = []
    for topic in sorted(covering, key=lambda number: -len(covering[number])):
        names, (appendix, parent) = topics.names(topic), topics.traits(topic)
        lacking = (wiki for wiki in found if wiki not in covering[topic])
        unknown = (w for w in lacking if might_cover(found[w], names.get(w), appendix, parent))
        known = (names.get(wiki) or covering[topic].get(wiki) for wiki in (*languages, source))
        name = (
            next(filter(None, known), None)
            or names.get("enwiki")
            or next(iter(covering[topic].values()))
        )
        covered.append(CoveredTopic(topic, appendix, name, covering[topic], parent, tuple(unknown)))
    others = {
        w: [h.title for h, own in zip(*one[1:], strict=True) if not own] for w, one in found.items()
    }
    titles = {wiki: one.title for wiki, one in found.items()}
    return Coverage(
        f"Q{item}", titles, tuple(covered), {w: own for w, own in others.items() if own}
    )


def might_cover(article: Sibling, name: str | None, is_appendix: bool, parent: int | None) -> bool:
    """If the wiki has no name of its own for it, or a heading without a topic is in its place."""
    if name is None or any(
        one.title == name and one.is_closing in (None, is_appendix) for one in article.headings
    ):
        return True
    return any(
        not own
        and heading.is_closing in (None, is_appendix)
        and (heading.parent is None or parent in article.topics[heading.parent])
        for heading, own in zip(article.headings, article.topics, strict=True)
    )
