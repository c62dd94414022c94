"""Each sibling's headings vote for the target wiki's titles. A fitted curve weighs the votes."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from secalign.outline.target_titles import Title, Titles
from secalign.release import curves
from secalign.release.coverage import Sibling
from secalign.release.schema import CONFIDENT
from secalign.shipped_models import shipped_folder

WEIGHTS = "outline.json"
_ASKED_PAIRS = 24  # siblings whose databases are read; all vote through their topics
_SUBHEADING, _NEXT_TO_NONE = 0.3, 0.02  # of a vote, and of all votes


class Vote(NamedTuple):
    wiki: str
    at: int  # the heading's number in its article
    is_top: bool
    probability: float
    rank: int


@dataclass(eq=False)
class Subject:
    title: Title
    votes: list[Vote] = field(default_factory=list)

    def headings(self) -> set[tuple[str, int]]:
        """Those that surely vote for it, by wiki and number."""
        return {vote[:2] for vote in self.votes if vote.probability > CONFIDENT}

    def sure_votes(self) -> dict[str, Vote]:
        """Each wiki's best."""
        sure = (vote for vote in self.votes if vote.probability > CONFIDENT)
        return {v.wiki: v for v in sorted(sure, key=lambda v: (v.is_top, v.probability, -v.at))}


class Ballot:
    """The votes on one article. Its own headings, if it has any, are not among them."""

    def __init__(self, articles: Mapping[str, Sibling], titles: Titles) -> None:
        self.voters = {w: one for w, one in articles.items() if w != titles.wiki and one.headings}
        largest = sorted(self.voters, key=lambda wiki: -len(self.voters[wiki].headings))
        self._asked = list(filter(titles.has_pair, largest))[:_ASKED_PAIRS]
        self._titles, self.by_title = titles, dict[str, Subject]()
        for wiki, sibling in self.voters.items():
            for at, (heading, topics) in enumerate(zip(*sibling[1:], strict=True)):
                direct = titles.by_pair(wiki, heading.title) if wiki in self._asked else ()
                is_appendix = titles.is_appendix(topics)
                for title, *sureness in (*direct, *titles.by_topic(wiki, heading.title, topics)):
                    if is_appendix and not title.is_appendix:
                        continue  # it is an appendix too, though the topics don't know it
                    subject = self.by_title.setdefault(titles.key(title.text), Subject(title))
                    subject.votes.append(Vote(wiki, at, heading.parent is None, *sureness))

    def share(self, votes: Iterable[Vote]) -> float:
        """Of the siblings, each by its best vote."""
        best = dict.fromkeys(self.voters, 0.0)
        for vote in votes:
            weight = vote.probability * (1 if vote.is_top else _SUBHEADING)
            best[vote.wiki] = max(best[vote.wiki], weight)
        return sum(best.values()) / len(best)

    def terms(self, subject: Subject, uses: int) -> dict[str, float]:
        """Of the curve for whether the wiki's editors would write that title."""
        firsts = (vote for vote in subject.votes if vote.rank <= 1)
        return {
            "votes": math.log(self.share(subject.votes) + _NEXT_TO_NONE),
            "first_answers": math.log(self.share(firsts) + _NEXT_TO_NONE),
            "uses": math.log(uses),
            "usually_below": subject.title.level > 2,
        }

    def subjects(self) -> list[Subject]:
        """The likeliest first. Of one topic's titles, the likeliest takes the others' votes."""

        def chance(subject: Subject) -> float:
            return curves.probability(_weights(), self.terms(subject, subject.title.uses))

        merged: dict[int | str, Subject] = {}
        for one in sorted(
            filter(Subject.sure_votes, self.by_title.values()), key=chance, reverse=True
        ):
            merged.setdefault(
                one.title.topic or one.title.text, Subject(one.title)
            ).votes += one.votes
        return list(_of_other_headings(list(merged.values())))

    def untitled(self) -> list[dict[str, int]]:
        """For each topic that most siblings have at the top, and that no title surely names:
        those wikis' headings, by number."""
        having: dict[int, dict[str, int]] = defaultdict(dict)
        for wiki, sibling in self.voters.items():
            for at, (heading, topics) in enumerate(zip(*sibling[1:], strict=True)):
                if topics and heading.parent is None and not self._titles.is_appendix(topics):
                    having[topics[0]].setdefault(wiki, at)
        titled = set().union(*(one.headings() for one in self.by_title.values()))
        return [
            places
            for places in having.values()
            if are_most(len(places), len(self.voters)) and titled.isdisjoint(places.items())
        ]

    def place(self, subject: Subject) -> float:
        """The siblings know this article, and the wiki its own habits."""
        votes, usual = subject.sure_votes().values(), subject.title.place
        places = [(vote.at + 0.5) / len(self.voters[vote.wiki].headings) for vote in votes]
        means = [] if usual is None else [usual]
        if places and not (means and subject.title.is_appendix):
            means.append(sum(places) / len(places))
        return sum(means) / len(means) if means else 0.5

    def parents(self, subject: Subject, among: Sequence[Subject]) -> list[Subject]:
        """Those that the siblings put it under, the commonest first."""
        owner = {heading: one for one in among for heading in one.headings()}
        above = ((w, self.voters[w].headings[v.at].parent) for w, v in subject.sure_votes().items())
        found = Counter(
            owner[wiki, at] for wiki, at in above if at is not None and (wiki, at) in owner
        )
        return [parent for parent, _ in found.most_common()]


def are_most(having: int, voters: int) -> bool:
    """One alone never is."""
    return 2 * having > max(voters, 2)


def _of_other_headings(ranked: Sequence[Subject]) -> Iterator[Subject]:
    """Without a synonym of a likelier one, for which only the same headings vote."""
    taken = set[tuple[str, int]]()
    for subject in ranked:
        if subject.headings() - taken or subject.title.is_appendix:
            taken |= subject.headings()
            yield subject


@cache
def _weights() -> dict[str, float]:
    return json.loads((shipped_folder("hub") / WEIGHTS).read_bytes())
