"""What a lookup returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Alignment:
    source: str  # the title that was matched, which may differ from the one asked for
    target: str
    source_language: str
    target_language: str
    probability: float
    rank: int
    level: int | None = None  # of the heading at which the target wiki usually puts its title
    pattern: str | None = None  # the known title, if the answer is that one's with other numbers
    corrected: bool = False  # whether a person vouched for it
    guessed: bool = False  # whether the title asked for is unknown, and was taken for a typo
    topic: int | None = None  # its id, if the answer is that topic's name and no direct one
    through_hubs: bool = False  # the pair was not scored, so topics and the hubs gave the answer
    doubts: tuple[str, ...] = ()  # why the target may be another thing


@dataclass(frozen=True)
class GeneratedTitle:
    """Written by a translation model. The target wiki may never have used it."""

    source: str
    target: str
    source_language: str
    target_language: str
    score: float  # a length-normalised log-probability, not comparable with `probability`
    rank: int
    generated: bool = True


@dataclass(frozen=True)
class PageTitle:
    """The target wiki has no heading for the subject. This is the title of its page on it."""

    source: str
    target: str
    source_language: str
    target_language: str
    item: str  # like Q42


@dataclass(frozen=True)
class TopicTitle:
    wiki: str
    title: str
    uses: int
    level: int | None
    sureness: float  # its mean probability with the topic's titles in the hubs
    corrected: bool = False


@dataclass(frozen=True)
class Topic:
    """One subject of sections, with its titles in every wiki that has any."""

    id: int
    appendix: bool  # like references, links and "see also"
    names: dict[str, str]  # by wiki: its usual title there
    levels: dict[str, int | None]  # and that one's usual level
    item: str | None  # like Q42
    uses: int
    titles: tuple[TopicTitle, ...]
    parent: int | None = None  # the topic that its sections usually stand under


@dataclass(frozen=True)
class CoveredTopic:
    id: int
    appendix: bool
    name: str  # in the wiki that was asked, or else in one that covers it
    headings: dict[str, str]  # by wiki, of those whose article covers it
    parent: int | None = None
    unknown: tuple[str, ...] = ()  # wikis for which it can't be told; the rest don't cover it


@dataclass(frozen=True)
class Coverage:
    """Which wikis cover which topics of one article."""

    item: str
    articles: dict[str, str]  # by wiki
    topics: tuple[CoveredTopic, ...]  # those that most wikis cover come first
    without_topic: dict[str, list[str]]  # by wiki: its other headings


@dataclass(frozen=True)
class Reading:
    """Where another wiki has a section."""

    wiki: str
    article: str
    heading: str
    url: str


@dataclass(frozen=True)
class OutlineSection:
    title: str
    level: int
    state: str  # present, missing, or unsure where the article may have it under another title
    wikis: int  # other wikis whose article has it
    rank: int | None  # among the recommended subjects, from 1; None for an appendix
    appendix: bool
    topic: int | None
    after: str | None  # the title of the section before it; None for the first
    read_in: tuple[Reading, ...]


@dataclass(frozen=True)
class Outline:
    """The sections that an article should have in one wiki, in order."""

    item: str
    target_language: str
    article: str | None  # its title there, if it exists
    wikis: int  # other wikis whose article has headings
    sections: tuple[OutlineSection, ...]
    # Subjects that most siblings have, but for which the wiki has no sure title.
    untitled: tuple[Reading, ...]


@dataclass(frozen=True)
class Example:
    item: str  # like Q42
    title: str | None  # in the source wiki


@dataclass(frozen=True)
class HubTitle:
    wiki: str
    title: str


@dataclass(frozen=True)
class Evidence:
    alignment: Alignment
    co_occurrences: int  # how often the two sections stand in articles on the same subject
    examples: tuple[Example, ...]
    link_overlap: float  # mean Jaccard index over those occasions
    similarity: float  # cosine of the titles' vectors
    drivers: dict[str, float]  # the log-odds that each kind of evidence adds to the score
    via: tuple[HubTitle, ...] = ()  # hub titles that both titles match
    doubts: tuple[str, ...] = ()  # why the target may be another thing


@dataclass(frozen=True)
class SectionMatch:
    """A section of the source article, at any level, and what the target article has of it."""

    source: str
    target: str | None  # the top-level section that covers it
    suggestion: str | None  # a title for it, if it is missing or unsure
    probability: float | None  # of the title that is suggested, or else of the one that matched
    generated: bool = False  # whether a translator wrote the suggestion
    pattern: str | None = None  # as in `Alignment`
    state: str = ""  # present, subsection, lead, unsure or missing; by default, as `target` implies
    subsection: str | None = None  # the one inside `target` that covers it
    confidence: float | None = None  # that `target` covers it, or that nothing does
    reasons: tuple[str, ...] = ()
    also_in: tuple[str, ...] = ()  # further top-level sections that cover a part of it
    source_position: int | None = None  # among the top-level sections, from 1
    target_position: int | None = None
    source_size: int | None = None  # in bytes of wikitext, with subsections
    target_size: int | None = None  # of `subsection`, if there is one
    source_empty: bool = False
    target_empty: bool = False  # the heading is there, but its text is still to be written
    images: tuple[str, ...] = ()  # the section's, which the target article has nowhere
    corrected: bool = False  # as in `Alignment`
    captions: tuple[str, ...] = ()  # one for each image, which may be empty
    level: int = 2  # of its heading, and so of the suggestion
    target_level: int | None = None
    source_span: tuple[int, int] | None = None  # its first and past its last byte, in UTF-8
    target_span: tuple[int, int] | None = None
    in_lead: bool = False  # whether what covers it is the text before the target's first heading
    thin: bool = False  # the target's text is under a third as long
    subsections: tuple["SectionMatch", ...] = ()
    guess: str | None = None  # a title to check, where there is no `suggestion`
    guessed_by: str | None = None  # "page title" or "best answer"

    def __post_init__(self) -> None:
        if not self.state:
            object.__setattr__(self, "state", "missing" if self.target is None else "present")


@dataclass(frozen=True)
class Comparison:
    sections: tuple[SectionMatch, ...]
    only_in_target: tuple[str, ...]
    warnings: tuple[str, ...] = ()  # why the result may mislead
    through_hubs: bool = False  # as in `Alignment`

    @property
    def subsections(self) -> tuple[SectionMatch, ...]:
        """Of all sections and at every depth, in order."""
        return tuple(one for top in self.sections for one in _with_those_below(top)[1:])

    @property
    def missing(self) -> tuple[SectionMatch, ...]:
        return tuple(section for section in self.sections if section.state == "missing")


def _with_those_below(section: SectionMatch) -> list[SectionMatch]:
    return [section, *(one for below in section.subsections for one in _with_those_below(below))]
