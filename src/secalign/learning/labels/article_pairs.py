"""Pairs of articles in which it is known what covers each section, and altered copies of them.

In covered.tsv, each top-level section and each subsection of the source has an entry: the numbers
of the target's top-level sections that cover it, with 0 for the lead, and - where "missing" is
right, or right too.
"""

import csv
import gzip
import json
import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from secalign.compare.article import Reader
from secalign.compare.layout import Heading, Layout, Part
from secalign.errors import SecalignError
from secalign.wikimedia.wikis import parse_wiki
from secalign.wikitext.prose import passages

FIT, TEST = "tuning", "test"
NOTHING = -1
KEPT, RENAMED, RUN_IN, REMOVED, DEMOTED = "kept", "renamed", "run together", "removed", "demoted"
_MAX_TRANSLATED = 5_000


class Covered(NamedTuple):
    """A line of covered.tsv."""

    half: str
    source_language: str
    target_language: str
    article: str
    covered_by: str
    subsections_covered_by: str
    checksum: str

    def is_of(self, source: str, target: str) -> bool:
        """An article that was edited since has other sections."""
        return f"{zlib.crc32((source + target).encode()):08x}" == self.checksum


@dataclass(frozen=True)
class ArticlePair:
    wikis: tuple[str, str]
    source: Layout
    target: Layout
    right: dict[int, set[int]]  # by a source heading: the target's that cover it, or NOTHING

    def right_for(self, part: Part) -> set[int] | None:
        return self.right.get(part.headings.start)


def covered(half: str) -> list[Covered]:
    with Path(__file__).with_name("covered.tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t"))[2:]
    return [Covered(*row) for row in rows if row[0] == half]


def labelled_pair(row: Covered, source: Layout, target: Layout) -> ArticlePair:
    places = {str(at): set(top.headings) for at, top in enumerate([target.lead, *target.tops])}
    places["-"] = {NOTHING}
    subsections = [part for part in source.parts if part.above]
    entries = [
        *zip(source.tops, row.covered_by.split(), strict=True),
        *zip(subsections, row.subsections_covered_by.split(), strict=False),
    ]
    right = {
        part.headings.start: set().union(*(places[number] for number in entry.split(",")))
        for part, entry in entries
    }
    return ArticlePair((row.source_language, row.target_language), source, target, right)


def translated_articles(path: Path | None, half: str) -> Iterator[dict[str, str]]:
    """Each article as wikitext, by wiki. Every second line is of the test half."""
    if not path:
        return
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            lines = islice(filter(str.strip, file), half == TEST, _MAX_TRANSLATED, 2)
            for article in map(json.loads, lines):
                first, second = (key[:-5] for key in article if key.endswith("_lead"))
                yield {parse_wiki(code): _as_wikitext(article, code) for code in (first, second)}
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        raise SecalignError(
            f"{path} holds no translated articles ({error}). docs/models.md shows their form."
        ) from error


def _as_wikitext(article: dict, code: str) -> str:
    sections = (f"\n== {s[f'{code}_title']} ==\n{s[f'{code}_text']}" for s in article["sections"])
    return article[f"{code}_lead"] + "".join(sections)


def translated_pair(
    texts: dict[str, str], wikis: tuple[str, str], reader: Callable[[str], Reader]
) -> ArticlePair | None:
    """`texts` are by wiki. None if a title is unreadable on one side."""
    source, target = (reader(wiki).read(texts[wiki]).layout for wiki in wikis)
    starts = [[part.headings.start for part in side.parts] for side in (source, target)]
    right = {start: {start} for start in starts[0]}
    return ArticlePair(wikis, source, target, right) if starts[0] == starts[1] and right else None


def altered(
    pair: ArticlePair, fates: dict[Part, str], other_titles: Sequence[str], draw: random.Random
) -> ArticlePair:
    """The pair after some of the target's parts met these fates. Its text is not read yet."""
    headings: list[Heading] = []
    moved: dict[int, int] = {}
    fate_of = {
        at: fates[part] for part in pair.target.parts if part in fates for at in part.headings
    }
    for at, heading in enumerate(pair.target.headings):
        fate = fate_of.get(at, KEPT)
        if fate == RUN_IN:
            headings[-1] = _joined(headings[-1], heading)
        elif fate == RENAMED:
            headings.append(heading._replace(title=draw.choice(other_titles)))
        elif fate != REMOVED:
            headings.append(heading._replace(level=heading.level + (fate == DEMOTED)))
        if fate != REMOVED:
            moved[at] = len(headings) - 1
    right = {
        start: {moved.get(at, NOTHING) for at in covering} for start, covering in pair.right.items()
    }
    return replace(pair, target=pair.target.with_headings(headings), right=right)


def _joined(first: Heading, second: Heading) -> Heading:
    return first._replace(
        size=first.size + second.size,
        prose=first.prose + second.prose,
        clues={*first.clues, *second.clues},
        has_content=first.has_content or second.has_content,
        passages=passages("\n".join([*first.passages, *second.passages])),
    )


def reshaped_source(pair: ArticlePair, draw: random.Random) -> ArticlePair:
    """Of a translation: some sections become subsections, and some are dropped."""
    headings, right = [pair.source.headings[0]], dict[int, set[int]]()
    for at, heading in enumerate(pair.source.headings[1:], 1):
        if at in pair.right and (not right or draw.random() > 0.1):
            is_sub = bool(right) and draw.random() < 0.3
            right[len(headings)] = set(pair.right[at])
            headings.append(heading._replace(level=heading.level + is_sub))
    source = pair.source.with_headings(headings)
    whole = {
        part.headings.start: set().union(*(right[at] for at in part.headings))
        for part in source.parts
    }
    return replace(pair, source=source, right=whole)


def excerpt(pair: ArticlePair, draw: random.Random) -> ArticlePair:
    """Two short articles, whose few sections are as often about different things as not."""
    tops = draw.sample(pair.source.tops, min(draw.randint(1, 3), len(pair.source.tops)))
    kept = [0, *sorted(at for top in tops for at in top.headings)]
    right = {new: pair.right[old] for new, old in enumerate(kept) if old in pair.right}
    covering = set[int]().union(*right.values())
    own = [top for top in pair.target.tops if not covering.isdisjoint(top.headings)]
    others = [top for top in pair.target.tops if top not in own]
    staying = [top for top in own if draw.random() < 0.5]
    staying += draw.sample(others, min(draw.randint(0, 2), len(others)))
    source = pair.source.with_headings([pair.source.headings[at] for at in kept])
    fates = {top: REMOVED for top in pair.target.tops if top not in staying}
    short = altered(replace(pair, source=source, right=right), fates, (), draw)
    lead, *headings = short.target.headings
    if 0 not in covering and draw.random() < 0.4:
        text = " ".join(lead.passages)[: draw.randint(10, 200)]
        lead = Heading("", 0, len(text.encode()), len(text.encode()), passages=[text])
    return replace(short, target=short.target.with_headings([lead, *headings]))
