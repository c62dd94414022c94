"""What `coverage` finds: how many headings have a topic, and which subjects countries cover."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.accuracy.data import read_table
from secalign.release.folder import TOPICS, Folder
from secalign.release.outline_file import Heading, OutlineFile
from secalign.release.topic_file import TopicFile, of_section

NINE = [f"{code}wiki" for code in "en fr de es it ru ja pl nl".split()]
_OF_A_COUNTRY, _READ = {"国名", "国民"}, 30  # headings in jawiki


class Outlines:
    def __init__(self, out: Path) -> None:
        self.folder, self.topics = Folder(out), TopicFile(out / TOPICS)
        self._senses = cache(self.topics.senses)

    def of(self, wiki: str) -> dict[int, list[Heading]]:
        with OutlineFile(self.folder, wiki) as file:
            items = file.column("SELECT item FROM _articles WHERE length(headings) > 0")
            return {item: found[1] for item in items if (found := file.article(item))}

    def topics_of(self, wiki: str, heading: Heading) -> list[int]:
        return of_section(self._senses(wiki, heading.title), heading.is_closing)

    def share_with_a_topic(self) -> float:
        """Of all top-level headings."""
        found = Counter(
            bool(self.topics_of(wiki, heading))
            for wiki in self.topics.wikis
            for headings in self.of(wiki).values()
            for heading in headings
            if heading.level == 2
        )
        return found[True] / found.total()


def countries(outlines: Outlines) -> Iterator[dict[str, Any]]:
    """The share of articles that cover each subject, by topics; and by reading, if that differs."""
    japanese = outlines.of("jawiki").items()
    items = [item for item, own in japanese if _OF_A_COUNTRY & {one.title for one in own}]
    drawn = {}
    for wiki in NINE:
        every = outlines.of(wiki)
        random.Random(1).shuffle(own := [every[item] for item in items if item in every])
        drawn[wiki] = own[:_READ]
    for row in read_table("countries.tsv"):
        topic, is_read = (
            outlines.topics.senses("enwiki", row["subject"])[0].topic,
            re.compile(row["headings"]).fullmatch,
        )
        cells = {"Subject": row["subject"]}
        for wiki, articles in drawn.items():
            found = sum(any(topic in outlines.topics_of(wiki, h) for h in one) for one in articles)
            read = sum(any(is_read(heading.title) for heading in one) for one in articles)
            cells[wiki[:2]] = f"{found / len(articles):.0%}" + f" ({read / len(articles):.0%})" * (
                found != read
            )
        yield cells
