"""Each wiki's outlines, kept beside the topics, and which topics of an article they cover."""

import json
from array import array
from collections import defaultdict
from collections.abc import Collection

from secalign.errors import NotFoundError
from secalign.release.folder import Folder
from secalign.release.records import Coverage, CoveredTopic
from secalign.release.sqlite_file import SqliteFile
from secalign.release.topic_file import TopicFile
from secalign.wikitext.links import pasted_article

FORMAT_VERSION = 1
# `headings` holds the ids of an article's titles, in order, as 32-bit integers. A blank page,
# which links may still name, has NULL.
TABLES = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE _articles(item INTEGER PRIMARY KEY, title TEXT, headings BLOB);
CREATE TABLE _titles(id INTEGER PRIMARY KEY, title TEXT);
"""
INDEXES = "CREATE INDEX articles_by_title ON _articles(title);"


def outlines_name(wiki: str) -> str:
    return f"topics/outlines/{wiki}.sqlite"


def coverage(folder: Folder, topics: TopicFile, article: str, source: str) -> Coverage:
    """`article` is a title in the source wiki, or an item like Q42."""
    item = _item(folder, article, source)
    articles, others = {}, defaultdict(list)
    covering: dict[int, dict[str, str]] = defaultdict(dict)
    for wiki in dict.fromkeys([source, *topics.wikis]):
        with open_outlines(folder, wiki) as outlines:
            for _, articles[wiki], ids in outlines.query(
                "SELECT * FROM _articles WHERE item = ? AND headings NOT NULL", item
            ):
                for number in array("i", ids):
                    heading = outlines.one("SELECT title FROM _titles WHERE id = ?", number)
                    if found := topics.membership(wiki, heading):
                        covering[found[0]].setdefault(wiki, heading)
                    else:
                        others[wiki].append(heading)
    covered = [
        CoveredTopic(
            topic.id,
            topic.appendix,
            topic.names.get(source) or next(iter(covering[topic.id].values())),
            covering[topic.id],
        )
        for topic in topics.described(sorted(covering, key=lambda n: -len(covering[n])))
    ]
    return Coverage(f"Q{item}", articles, tuple(covered), dict(others))


def open_outlines(folder: Folder, wiki: str) -> SqliteFile:
    if not (path := folder.path / outlines_name(wiki)).exists():
        raise NotFoundError(f"{path} is missing. Export {wiki} again.")
    return SqliteFile(path, FORMAT_VERSION)


def article_items(outlines: SqliteFile, titles: Collection[str]) -> dict[str, int]:
    sql = "SELECT title, item FROM json_each(?) CROSS JOIN _articles ON title = value"
    return dict(map(tuple, outlines.query(sql, json.dumps(list(titles)))))


def _item(folder: Folder, article: str, source: str) -> int:
    title = pasted_article(article)
    number = (
        int(title[1:]) if title[:1] in "Qq" and title[1:].isdecimal() and len(title) < 15 else None
    )
    sql = """SELECT item FROM _articles WHERE (title IN (?1, ?2) OR item = ?3)
             AND headings NOT NULL ORDER BY title != ?1"""
    with open_outlines(folder, source) as outlines:
        if item := outlines.one(sql, title, title[:1].upper() + title[1:], number):
            return item
    raise NotFoundError(
        f"{source} has no article {title!r} with a Wikidata item. Give its exact title, "
        "not a redirect's, or its item, like Q42."
    )
