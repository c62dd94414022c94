"""Put the chosen subjects in order, among the sections that the article has already."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from secalign.outline.target_titles import Title, Titles
from secalign.outline.votes import Ballot, Subject
from secalign.release.coverage import Sibling


@dataclass(eq=False)
class Entry:
    subject: Subject
    heading: str  # as the article has it, or else the wiki's usual title
    level: int
    order: tuple[bool, float] | None = None  # where it belongs, if anything says so
    is_present: bool = False
    below: list["Entry"] = field(default_factory=list)

    def with_all_below(self) -> Iterator["Entry"]:
        yield self
        for entry in self.below:
            yield from entry.with_all_below()


class Arrangement:
    """It begins as the article's own sections, which keep their order and levels."""

    def __init__(
        self, article: Sibling | None, ballot: Ballot, subjects: Sequence[Subject], titles: Titles
    ) -> None:
        self._root, self._ballot = Entry(Subject(Title("")), "", 1), ballot
        self._entries: dict[Subject, Entry] = {}
        known: dict[int | str | None, Subject] = {titles.key(s.title.text): s for s in subjects}
        known |= {subject.title.topic: subject for subject in subjects if subject.title.topic}
        entries: list[Entry] = []
        for heading, topics in zip(*article[1:], strict=True) if article else ():
            named = [title for title, _ in filter(None, map(titles.of_topic, topics))]
            keys = titles.key(heading.title), *topics, *(titles.key(one.text) for one in named)
            covered = [known[key] for key in keys if key in known]
            own = next(iter(covered), Subject(named[0] if named else Title(heading.title)))
            order = self._order(own) if covered or named else None
            entries.append(entry := Entry(own, heading.title, heading.level, order, True))
            (self._root if heading.parent is None else entries[heading.parent]).below.append(entry)
            self._entries = dict.fromkeys(covered, entry) | self._entries

    def add(self, subjects: Sequence[Subject]) -> None:
        """One that is usually a subsection goes under its parent, if the outline has that."""
        for subject in sorted(subjects, key=_is_subsection):
            if subject in self._entries:
                continue
            tops = [one for one, entry in self._entries.items() if entry in self._root.below]
            parents = self._ballot.parents(subject, tops) if _is_subsection(subject) else []
            parent = self._entries[parents[0]] if parents else self._root
            entry = Entry(
                subject, subject.title.text, parent.level + 1, order := self._order(subject)
            )
            parent.below.insert(_least_out_of_order(parent.below, order), entry)
            self._entries[subject] = entry

    def entries(self) -> list[Entry]:
        return list(self._root.with_all_below())[1:]

    def _order(self, subject: Subject) -> tuple[bool, float]:
        return subject.title.is_appendix, self._ballot.place(subject)


def _is_subsection(subject: Subject) -> bool:
    """In this wiki, and in the siblings too."""
    at_top = [vote.is_top for vote in subject.sure_votes().values()]
    is_usually = subject.title.level > 2 and not subject.title.is_appendix
    return is_usually and 2 * sum(at_top) <= len(at_top)


def _least_out_of_order(row: Sequence[Entry], order: tuple[bool, float]) -> int:
    """No subject goes after an appendix, nor an appendix before a section of the article's."""

    def disorder(at: int) -> tuple[int, int]:
        wrong = [one.order for one in row[:at] if one.order and one.order > order]
        wrong += [one.order for one in row[at:] if one.order and one.order < order]
        return sum(other[0] != order[0] for other in wrong), len(wrong)

    return min(reversed(range(len(row) + 1)), key=disorder)
